"""Settings, read from TOPOLENS_* environment variables."""

from pathlib import Path
from typing import Annotated

from platformdirs import user_data_path
from pydantic import AfterValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from topolens.errors import InvalidInputError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TOPOLENS_", env_ignore_empty=True)

    home: Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())] = Field(
        default_factory=lambda: user_data_path("topolens")
    )
    neo4j_uri: str | None = None
    neo4j_user: str = "neo4j"
    neo4j_password: SecretStr = SecretStr("")
    api_key: SecretStr | None = None
    predict_key: SecretStr | None = None
    dask_scheduler: str | None = None
    max_upload_bytes: int = Field(default=20_000_000_000, gt=0)
    max_queued_jobs: int = Field(default=1000, gt=0)
    query_seconds: float = Field(default=10, gt=0, le=3600)


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        causes = [f"TOPOLENS_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors()]
        raise InvalidInputError("; ".join(causes)) from None

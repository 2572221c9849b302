FROM python:3.12-slim

COPY pyproject.toml constraints.txt README.md LICENSE /src/
COPY app /src/app
COPY cypher /src/cypher
COPY ingest /src/ingest
COPY topolens /src/topolens
RUN pip install --no-cache-dir --constraint /src/constraints.txt '/src[dask]' \
    && rm -r /src \
    && useradd --create-home --uid 1000 topolens \
    && install -d -o topolens -g topolens /data /cache

# /cache takes the weights and the compiled kernels, so that a new container starts quickly.
ENV TOPOLENS_HOME=/data XDG_CACHE_HOME=/cache
USER topolens
WORKDIR /home/topolens
VOLUME /data /cache
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
CMD ["topolens", "serve", "--host", "0.0.0.0"]

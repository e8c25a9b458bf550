FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
# EXTRAS="[semantic]" adds the model's runtime. See docs/claims.md.
ARG EXTRAS=""
ARG PIP_EXTRA_INDEX_URL=""
RUN python -m venv /opt/thoughtbox \
    && /opt/thoughtbox/bin/pip install --no-cache-dir --constraint requirements.lock ".$EXTRAS"

FROM python:3.11-slim
RUN useradd --uid 10001 --no-create-home thoughtbox && install --directory --owner thoughtbox /data
COPY --from=build /opt/thoughtbox /opt/thoughtbox
# Beyond loopback the server refuses to start without THOUGHTBOX_KEY. /data is used only without Redis.
ENV PATH=/opt/thoughtbox/bin:$PATH THOUGHTBOX_HOST=0.0.0.0 THOUGHTBOX_PORT=1731 THOUGHTBOX_DATA_DIR=/data
ENV HF_HOME=/data/models
USER 10001
EXPOSE 1731
HEALTHCHECK --interval=5s --timeout=5s --start-period=15s \
    CMD ["python", "-c", "import http.client, os; node = http.client.HTTPConnection('127.0.0.1', int(os.environ['THOUGHTBOX_PORT'])); node.request('GET', '/readyz'); raise SystemExit(node.getresponse().status != 200)"]
ENTRYPOINT ["thoughtbox"]
CMD ["serve"]

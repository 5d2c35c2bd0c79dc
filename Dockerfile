# Not built with a Docker engine. See "Docker Compose" in docs/deployment.md.
FROM python:3.11-slim AS build
COPY . /source
RUN pip wheel --wheel-dir /wheels /source

FROM python:3.11-slim
RUN --mount=from=build,source=/wheels,target=/wheels \
    pip install --no-cache-dir --no-index --find-links /wheels survey-inbox \
    && useradd --system --create-home survey-inbox
USER survey-inbox
ENV BIND=0.0.0.0
EXPOSE 8000
ENTRYPOINT ["survey-inbox"]
CMD ["web"]

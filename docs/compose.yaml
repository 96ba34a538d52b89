# webmine with its own servers, in containers. Untested: see deployment.md.
name: webmine

x-webmine: &webmine
  build:
    context: ..
    dockerfile_inline: |
      FROM python:3.11-slim
      COPY pyproject.toml constraints.txt README.md scrapy.cfg /app/
      COPY webmine /app/webmine
      WORKDIR /app
      RUN pip install --no-cache-dir -c constraints.txt . && useradd --create-home webmine
      USER webmine
  init: true
  environment:
    WEBMINE_MONGO_URI: mongodb://webmine:${MONGO_PASSWORD:?choose one}@mongodb
    WEBMINE_MEILI_URL: http://meilisearch:7700
    WEBMINE_MEILI_KEY: ${MEILI_KEY:?choose one of 16 characters or more}
  depends_on:
    mongodb:
      condition: service_healthy
    meilisearch:
      condition: service_started

services:
  mongodb:
    image: mongo:8.0
    restart: unless-stopped
    environment:
      MONGO_INITDB_ROOT_USERNAME: webmine
      MONGO_INITDB_ROOT_PASSWORD: ${MONGO_PASSWORD}
    ulimits:
      nofile: 64000
    healthcheck:
      # By name: while it creates the user, the image runs a server on loopback only.
      test: mongosh --quiet --host mongodb --eval 'db.hello()'
      interval: 10s
      retries: 12
    volumes:
      - mongodb:/data/db

  meilisearch:
    image: getmeili/meilisearch:v1.5.1
    restart: unless-stopped
    environment:
      MEILI_MASTER_KEY: ${MEILI_KEY}
      MEILI_ENV: production
      MEILI_NO_ANALYTICS: "true"
    volumes:
      - meilisearch:/meili_data

  web:
    <<: *webmine
    restart: unless-stopped
    command: webmine serve --host 0.0.0.0 --port 8080
    ports:
      - 127.0.0.1:8080:8080

  worker:
    <<: *webmine
    profiles: [crawl]
    command: scrapy crawl breadth -a seeds=${SEEDS:-}

volumes:
  mongodb:
  meilisearch:

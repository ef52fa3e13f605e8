# Endcap's production shape on one machine: two API instances and a worker on shared stores.
#   export ENDCAP_ADMIN_KEY=$(openssl rand -hex 24)
#   docker compose up --build
# Only the API instances are published, and only on loopback. The stores' passwords guard nothing beyond that.

x-settings: &settings
  ENDCAP_ADMIN_KEY: ${ENDCAP_ADMIN_KEY:?set it to a secret of at least 24 characters}
  # MySQL 8 takes a password only over TLS, or encrypted with its public key. Nobody can swap that key on this network.
  ENDCAP_DATABASE_URL: mysql://endcap:endcap@mysql:3306/endcap?allowPublicKeyRetrieval=true
  ENDCAP_STORAGE_URL: file:/files
  # Spend is accepted once it is in the queue, so the instances' own volumes may be thrown away at any time.
  ENDCAP_SPEND_DURABILITY: queue
  AWS_ENDPOINT_URL_DYNAMODB: http://dynamodb:8000
  AWS_ENDPOINT_URL_SQS: http://sqs:4566
  AWS_REGION: us-east-1
  AWS_ACCESS_KEY_ID: local
  AWS_SECRET_ACCESS_KEY: local
  AWS_EC2_METADATA_DISABLED: 'true'

x-image: &image
  build: .
  init: true

x-instance: &instance
  <<: *image
  environment: *settings
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    migrate:
      condition: service_completed_successfully

services:
  mysql:
    image: mysql:8.4
    environment:
      MYSQL_RANDOM_ROOT_PASSWORD: 'yes'
      MYSQL_DATABASE: endcap
      MYSQL_USER: endcap
      MYSQL_PASSWORD: endcap
    volumes: [mysql:/var/lib/mysql]
    healthcheck:
      test: [CMD, mysqladmin, ping, --host=127.0.0.1, --user=endcap, --password=endcap]
      interval: 2s
      retries: 90

  dynamodb:
    image: amazon/dynamodb-local:2.6.1
    # A new volume belongs to root.
    user: root
    command: [-jar, DynamoDBLocal.jar, -sharedDb, -disableTelemetry, -dbPath, /data]
    volumes: [dynamodb:/data]
    healthcheck:
      test: [CMD, bash, -c, ': < /dev/tcp/127.0.0.1/8000']
      interval: 2s
      retries: 60

  # fauxqs, which Endcap's image already holds, with its queues on a volume.
  sqs:
    <<: *image
    entrypoint: [node, --input-type=module, --eval]
    command: ["(await import('fauxqs')).startFauxqs({ port: 4566, dataDir: '/data', logger: false })"]
    volumes: [sqs:/data]
    healthcheck:
      test: [CMD, node, --eval, "fetch('http://127.0.0.1:4566/health')"]
      interval: 2s
      retries: 60

  migrate:
    <<: *image
    command: [migrate]
    environment: *settings
    volumes: [files:/files]
    healthcheck:
      disable: true
    depends_on:
      mysql: { condition: service_healthy }
      dynamodb: { condition: service_healthy }
      sqs: { condition: service_healthy }

  api-1:
    <<: *instance
    command: [serve, --role, api]
    ports: ['127.0.0.1:3001:3000']
    volumes: [api-1:/data, files:/files]

  api-2:
    <<: *instance
    command: [serve, --role, api]
    ports: ['127.0.0.1:3002:3000']
    volumes: [api-2:/data, files:/files]

  worker:
    <<: *instance
    command: [serve, --role, worker]
    volumes: [worker:/data, files:/files]

volumes:
  mysql:
  dynamodb:
  sqs:
  files:
  api-1:
  api-2:
  worker:

# Tapestry for a trial, with a one-node Kubernetes, Postgres and SeaweedFS. The keys below are public,
# so the only published port is on loopback. docs/tasks/try-with-compose.md has the commands.
name: tapestry

services:
  tapestry:
    build: .
    # k3s writes its kubeconfig for 127.0.0.1.
    network_mode: service:k3s
    environment:
      DATABASE_URL: postgres://tapestry:tapestry@postgres/tapestry
      KUBECONFIG: /kubeconfig/k3s.yaml
      TAPESTRY_AGENT_IMAGE: &agent-image tapestry.local/tapestry:compose
      TAPESTRY_DEFAULT_ETCD_VERSION: 3.6.18
      TAPESTRY_ENCRYPTION_KEY: ${TAPESTRY_ENCRYPTION_KEY:-Zm9yLWEtdHJpYWwtb25seS1uZXZlci1hLXNlY3JldCE=}
      TAPESTRY_JWT_SECRET: ${TAPESTRY_JWT_SECRET:-for-a-trial-only-never-a-secret!}
      TAPESTRY_LOG_FORMAT: text
    volumes:
      - kubeconfig:/kubeconfig:ro
    depends_on:
      bucket: {condition: service_completed_successfully}
      k3s: {condition: service_healthy, restart: true}
      postgres: {condition: service_healthy}

  agent-image:
    build: {context: ., target: agent-archive}
    command: [*agent-image, /images/tapestry.tar]
    network_mode: none
    volumes:
      - images:/images

  k3s:
    image: rancher/k3s:v1.34.3-k3s1
    command: [server, --node-name=k3s, "--disable=traefik,metrics-server"]
    privileged: true
    tmpfs: [/run, /var/run]
    environment:
      K3S_KUBECONFIG_OUTPUT: /kubeconfig/k3s.yaml
      K3S_KUBECONFIG_MODE: "644"
      KUBECONFIG: /kubeconfig/k3s.yaml
    ports:
      # Tapestry's, since it shares this network.
      - 127.0.0.1:${PORT:-8080}:8080
    volumes:
      - k3s:/var/lib/rancher/k3s
      - k3s-node:/etc/rancher/node
      - images:/var/lib/rancher/k3s/agent/images
      - kubeconfig:/kubeconfig
    healthcheck:
      test: [CMD, kubectl, get, --raw, /readyz]
      interval: 3s
      retries: 60
    depends_on:
      agent-image: {condition: service_completed_successfully}

  postgres:
    image: postgres:17-alpine
    environment:
      POSTGRES_USER: tapestry
      POSTGRES_PASSWORD: tapestry
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tapestry]
      interval: 2s
      retries: 30

  # deploy/trial/s3.yaml runs the same store on Kubernetes, and tests/shipping/lint.sh keeps the two alike.
  s3:
    image: &s3-image ${S3_IMAGE:-chrislusf/seaweedfs:4.18}
    entrypoint:
      - weed
      - mini
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=0.0.0.0
      - -s3.port=9000
      - -s3.port.iceberg=0
      - -admin.ui=false
      - -webdav=false
      - -master.telemetry=false
    environment:
      AWS_ACCESS_KEY_ID: tapestry
      AWS_SECRET_ACCESS_KEY: tapestry-secret
    networks:
      # Pods cannot resolve Compose's names, so backups name this address.
      default: {ipv4_address: 172.30.77.200}
    volumes:
      - s3:/data
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9000/healthz"]
      interval: 2s
      retries: 60

  bucket:
    image: *s3-image
    entrypoint: [sh, -c, echo s3.bucket.create -name backups | weed shell]
    network_mode: service:s3
    depends_on:
      s3: {condition: service_healthy}

networks:
  default:
    ipam:
      config:
        - subnet: 172.30.77.0/24

volumes:
  images:
  k3s:
  k3s-node:
  kubeconfig:
  postgres:
  s3:

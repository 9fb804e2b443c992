# The whole service on one machine, fed by a synthetic network: `docker compose up --build`.
#   dashboard   http://127.0.0.1:8050      Prometheus  http://127.0.0.1:9090
#   Grafana     http://127.0.0.1:3000      Kafka       127.0.0.1:9092

x-confined: &confined
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

x-probe: &probe
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 60s

x-panfill: &panfill
  <<: *confined
  build: .
  user: "10001"
  init: true
  environment:
    PANFILL_BOOTSTRAP: kafka:19092
    PANFILL_HOST: 0.0.0.0 # inside the container; `ports` decides who can reach it
    PANFILL_PORT: "8000"
  depends_on:
    kafka: { condition: service_healthy }
  healthcheck:
    <<: *probe
    test:
      - CMD
      - python
      - -c
      - import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')

services:
  kafka:
    <<: *confined
    image: apache/kafka:4.2.2
    user: appuser
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false" # a topic made by accident would expire its readings
    healthcheck:
      <<: *probe
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]

  worker:
    <<: *panfill
    command: [serve]

  comparator:
    <<: *panfill
    command: [serve, --compare, "anfis,lmann,linear,penman-monteith-fitted"]

  dashboard:
    <<: *panfill
    # It answers to localhost, to addresses, and to its name among the containers. Add any other
    # name that people will use, such as a proxy's.
    command: [dashboard, --allow-host=dashboard]
    ports: ["127.0.0.1:8050:8000"]

  # Sends whatever is put into ./records, or into the folder that PANFILL_RECORDS names.
  follow:
    <<: *panfill
    command: [replay, /records, --follow, --state-dir=/home/panfill/sent]
    volumes: ["${PANFILL_RECORDS:-./records}:/records:ro", "sent:/home/panfill/sent"]

  # Six years in about seven minutes. Running it again changes nothing.
  replay:
    <<: *panfill
    command:
      - replay
      - --synthetic=8
      - --speed=5
      - --fault=weekends@synthetic-subtropical-1
      - --fault=slip=0.3@synthetic-monsoon-1
      - --fault=step=-25,from=2024-03-01@synthetic-tropical-1
      - --fault=leak=4,from=2024-12-03@synthetic-arid-1
      - --fault=outage,from=2024-12-01@synthetic-highland-1
    restart: "no"
    healthcheck: { disable: true } # it serves nothing, and its exit status tells

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    user: nobody
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=400d # stations change by the day, so keep a whole year
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *confined
    image: grafana/grafana:12.3.1
    user: "472"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/boards:/etc/grafana/boards:ro
    environment:
      # No account exists, so there is no password to guess. Visitors can only look.
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/boards/network.json
      # Without this, a quote in a station's name would end the string in the boards' queries.
      GF_FEATURE_TOGGLES_ENABLE: prometheusSpecialCharsInLabelValues
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    depends_on:
      prometheus: { condition: service_healthy }
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

volumes:
  kafka:
  prometheus:
  sent:

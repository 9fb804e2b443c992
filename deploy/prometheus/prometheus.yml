global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files: [stations.rules.yml, service.rules.yml]

# The rules and boards rely on these job names. Looking workers up in DNS finds every replica of
# `docker compose up --scale worker=3`.
scrape_configs:
  - job_name: panfill-worker
    dns_sd_configs:
      - { names: [worker], type: A, port: 8000, refresh_interval: 10s }
  - job_name: panfill-comparator
    dns_sd_configs:
      - { names: [comparator], type: A, port: 8000, refresh_interval: 10s }
  - job_name: panfill-follow
    dns_sd_configs:
      - { names: [follow], type: A, port: 8000, refresh_interval: 10s }

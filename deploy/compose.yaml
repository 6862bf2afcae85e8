# The five services, MongoDB, Redis and Varnish on one machine:
#   export DIPTYCH_TOKEN=$(openssl rand -hex 16)
#   docker compose -f deploy/compose.yaml up --build
# Pages are on 127.0.0.1:8080, through Varnish, and the console is on 127.0.0.1:8081.
name: diptych

x-role: &role
  image: diptych
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  restart: unless-stopped

x-settings: &settings
  DIPTYCH_BASE_URL: ${DIPTYCH_BASE_URL:-http://127.0.0.1:8080}
  DIPTYCH_GRPC_LISTEN: 0.0.0.0:50051

x-store: &store
  DIPTYCH_MONGO_URL: mongodb://mongodb/diptych

x-token: &token
  DIPTYCH_TOKEN: ${DIPTYCH_TOKEN:?set it to 16 or more random characters}

x-caches: &caches
  DIPTYCH_REDIS_URL: redis://redis
  DIPTYCH_VARNISH_URL: http://varnish

services:
  renderer:
    <<: *role
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [serve, renderer]
    environment: *settings

  draft:
    <<: *role
    command: [serve, draft]
    environment:
      <<: [*settings, *store, *token]
    ports: ["127.0.0.1:50051:50051"]

  publish:
    <<: *role
    command: [serve, publish]
    environment:
      <<: [*settings, *store, *token, *caches]
      DIPTYCH_RENDERER_URL: http://renderer:50051
    ports: ["127.0.0.1:50052:50051"]
    # Varnish takes purges from this address alone.
    networks: { default: { ipv4_address: 172.29.84.10 } }

  reader:
    <<: *role
    command: [serve, reader]
    environment:
      <<: [*settings, *store]
      DIPTYCH_SEARCH_DIR: /data
    volumes: ["search:/data"]

  gateway:
    <<: *role
    command: [serve, gateway]
    environment:
      <<: [*settings, *caches]
      DIPTYCH_LISTEN: 0.0.0.0:8080
      DIPTYCH_ADMIN_LISTEN: 0.0.0.0:8081
      DIPTYCH_DRAFT_URL: http://draft:50051
      DIPTYCH_PUBLISH_URL: http://publish:50051
      DIPTYCH_READER_URL: http://reader:50051
    ports: ["127.0.0.1:8081:8081"]
    # Varnish looks its backend up only once.
    networks: { default: { ipv4_address: 172.29.84.11 } }

  varnish:
    # This image has the xkey module.
    image: varnish:9.1
    restart: unless-stopped
    command:
      - sh
      - -c
      - >-
        sed -e 's/host = "127.0.0.1"/host = "172.29.84.11"/' -e 's/^    "127.0.0.1"/    "172.29.84.10"/' /shipped.vcl > /tmp/default.vcl
        && exec varnishd -F -f /tmp/default.vcl -a :80 -s malloc,256m
    volumes: ["./varnish/default.vcl:/shipped.vcl:ro"]
    tmpfs: ["/var/lib/varnish/varnishd:exec"]
    ports: ["127.0.0.1:8080:80"]

  mongodb:
    image: mongo:8
    restart: unless-stopped
    # A launch needs a replica set. The health check makes one, of this member alone.
    command: [mongod, --replSet, diptych, --bind_ip_all]
    healthcheck:
      test:
        - CMD
        - mongosh
        - --quiet
        - --eval
        - "db.hello().setName || rs.initiate({ _id: 'diptych', members: [{ _id: 0, host: 'mongodb:27017' }] })"
      start_period: 1m
      start_interval: 1s
    volumes: ["mongodb:/data/db"]

  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --save, "", --maxmemory, 256mb, --maxmemory-policy, volatile-lru]

networks:
  default:
    ipam: { config: [{ subnet: 172.29.84.0/24, ip_range: 172.29.84.128/25 }] }

volumes:
  mongodb:
  search:

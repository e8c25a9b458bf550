# Two nodes on one Redis, behind a load balancer. See docs/deploying.md.
name: thoughtbox

x-node: &node
  build: .
  environment:
    THOUGHTBOX_KEY: ${THOUGHTBOX_KEY:?set it to a secret that agents must show, such as the output of `openssl rand -hex 32`}
    THOUGHTBOX_ADMIN_KEY: ${THOUGHTBOX_ADMIN_KEY:-}
    THOUGHTBOX_ALLOW_ORIGIN: ${THOUGHTBOX_ALLOW_ORIGIN:-}
    THOUGHTBOX_REDIS_URL: redis://redis:6379
  networks: [front, store]
  depends_on:
    redis: {condition: service_healthy}
  read_only: true
  tmpfs: [/tmp]  # an import waits there until it is whole
  cap_drop: [ALL]
  restart: unless-stopped

services:
  node-a: *node
  node-b: *node

  redis:
    image: redis:7.4-alpine
    # A write is on disk before Redis answers, and nothing is ever evicted.
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction, --save, ""]
    volumes:
      - redis-data:/data
    networks: [store]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 2s
      timeout: 2s
      start_period: 5m  # it answers only once it has read its whole file
    restart: unless-stopped

  balancer:
    image: haproxy:3.2-alpine
    environment:
      BALANCER_ADDRESS: ":1731"
      NODE_A_ADDRESS: node-a:1731
      NODE_B_ADDRESS: node-b:1731
    volumes:
      - ./deploy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    ports:
      - ${THOUGHTBOX_PUBLISH:-127.0.0.1:1731}:1731
    networks: [front]
    depends_on:
      node-a: {condition: service_healthy}
      node-b: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:1731/readyz"]
      interval: 5s
      timeout: 5s
    restart: unless-stopped

networks:
  front:
  # Redis has no password, so only the nodes may reach it.
  store:
    internal: true

volumes:
  redis-data:

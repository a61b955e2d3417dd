# For a team: HTTPS, PostgreSQL and several orchestrators. See docs/operating.md.
#
#   REFLEXBOX_DOMAIN=reflexbox.example.com docker compose -f compose.yaml -f compose.team.yaml up --detach

x-previews: &previews ${REFLEXBOX_PREVIEW_DOMAIN:-previews.${REFLEXBOX_DOMAIN}}

services:
  orchestrator:
    deploy:
      replicas: ${REFLEXBOX_ORCHESTRATORS:-2}
    ports: !reset []
    environment:
      REFLEXBOX_PUBLIC_URL: ${REFLEXBOX_PUBLIC_URL:-https://${REFLEXBOX_DOMAIN:?Set it to the name that people will open}}
      REFLEXBOX_PREVIEW_DOMAIN: *previews
    env_file: !override [deploy/compose/team.env, { path: reflexbox.env, required: false }]
    volumes:
      - database-secret:/database-secret:ro
    networks: [default, database]
    depends_on:
      postgres: { condition: service_healthy }

  # Workers have neither its network nor its password, which is made on the first start.
  postgres:
    image: ${REFLEXBOX_POSTGRES_IMAGE:-postgres:17}
    entrypoint:
      - sh
      - -ec
      - |
        as="setpriv --reuid postgres --regid postgres --clear-groups"
        if ! $$as test -s "$$PGDATA/PG_VERSION"; then
          password=$$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')
          (umask 077; echo "*:*:*:*:$$password" >/database-secret/pgpass)
          echo "$$password" >/tmp/password
          $$as initdb --encoding UTF8 --no-locale --auth scram-sha-256 --pwfile /tmp/password >/dev/null
          echo "host all all all scram-sha-256" | $$as tee "$$PGDATA/pg_hba.conf" >/dev/null
        fi
        exec $$as postgres -h '*' -k ''
    environment:
      PGDATA: /var/lib/postgresql/data
    stop_signal: SIGINT
    restart: unless-stopped
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    cap_add: [SETUID, SETGID]
    security_opt: ["no-new-privileges:true"]
    volumes:
      - database:/var/lib/postgresql/data
      - database-secret:/database-secret
    networks: [database]
    healthcheck:
      test: [CMD, pg_isready, --quiet, --host, 127.0.0.1, --username, postgres]
      interval: 3s
      timeout: 5s
      start_period: 60s

  proxy:
    image: ${REFLEXBOX_CADDY_IMAGE:-caddy:2}
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    environment:
      DOMAIN: ${REFLEXBOX_DOMAIN}
      PREVIEW_DOMAIN: *previews
      TLS: ${REFLEXBOX_TLS:-internal}
      XDG_DATA_HOME: /data
      XDG_CONFIG_HOME: /tmp
    ports:
      - ${REFLEXBOX_HTTPS_PORT:-443}:443
    restart: unless-stopped
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE, DAC_OVERRIDE]  # the second reads a key that only you may read
    security_opt: ["no-new-privileges:true"]
    volumes:
      - ./deploy/compose:/etc/caddy:ro
      - proxy:/data

networks:
  database: { internal: true }

volumes:
  database:
  database-secret:
  proxy:

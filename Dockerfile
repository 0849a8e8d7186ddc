# The console is the same on every architecture, so it is never built under emulation.
FROM --platform=$BUILDPLATFORM node:22-bookworm-slim AS console
WORKDIR /src/web
COPY web/package.json web/package-lock.json web/.npmrc ./
RUN npm ci --include=dev
COPY openapi /src/openapi
COPY web ./
RUN npm run build

FROM rust:1.95-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends protobuf-compiler libprotobuf-dev
WORKDIR /src
COPY Cargo.toml Cargo.lock build.rs ./
# Cargo refuses a manifest whose benchmarks are missing, even when it does not build them.
COPY benches benches
COPY migrations migrations
COPY src src
COPY --from=console /src/web/dist web/dist
ARG TARGETARCH
# Each architecture has its own caches, or a build for two could install one's program in the other's image.
# Cargo goes by files' times, which COPY keeps. Without the touch, an older checkout would get the cached program.
RUN --mount=type=cache,id=tapestry-crates-$TARGETARCH,sharing=locked,target=/usr/local/cargo/registry \
    --mount=type=cache,id=tapestry-target-$TARGETARCH,sharing=locked,target=/src/target \
    touch build.rs \
    && cargo build --release --locked \
    && install -D -t /rootfs/usr/local/bin target/release/tapestry
# Besides the program and its licence, the image holds only the libraries that it links and the CA roots.
COPY LICENSE /rootfs/usr/share/doc/tapestry/
RUN for library in $(ldd /rootfs/usr/local/bin/tapestry | grep -o '/[^ ]*'); do install -D "$library" "/rootfs$library"; done \
    && install -D -m 644 -t /rootfs/etc/ssl/certs /etc/ssl/certs/ca-certificates.crt \
    && mkdir -m 1777 /rootfs/tmp

# For docker-compose.yml: writes the same files as an image archive, which k3s imports.
FROM debian:bookworm-slim AS agent-archive
COPY --from=build /rootfs /rootfs
COPY deploy/compose/pack-image /usr/local/bin/
ENTRYPOINT ["pack-image", "/rootfs"]

FROM scratch
COPY --from=build /rootfs /
ENV PATH=/usr/local/bin TAPESTRY_LISTEN=[::]:8080
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/tapestry"]
CMD ["serve"]

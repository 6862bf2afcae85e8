# From the repository's root: docker build -f deploy/Dockerfile -t diptych .
FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/source/target \
    OPENSSL_STATIC=1 cargo build --release --locked --bin diptych --features kafka-tls && cp target/release/diptych /diptych && mkdir /data

FROM gcr.io/distroless/cc-debian13:nonroot
COPY --from=build /diptych /usr/local/bin/diptych
COPY --from=build --chown=65532:65532 /data /data
COPY deploy/image.toml /etc/diptych/image.toml
USER 65532:65532
ENV DIPTYCH_DATA_DIR=/data DIPTYCH_CONFIG=/etc/diptych/image.toml
EXPOSE 8080 8081 50051
ENTRYPOINT ["/usr/local/bin/diptych"]
CMD ["serve"]

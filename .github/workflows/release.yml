# A version tag publishes the image, the binaries and the chart. docs/tasks/publish-a-release.md says where each goes.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+", "v[0-9]+.[0-9]+.[0-9]+-*"]

# Each job asks for its own. The one that runs the dependencies' build scripts can write nothing.
permissions: {}

concurrency:
  group: release-${{ github.ref }}

defaults:
  run:
    # Naming it turns on pipefail.
    shell: bash

jobs:
  build:
    name: Build for ${{ matrix.arch }}
    strategy:
      matrix:
        include:
          - {arch: amd64, runner: ubuntu-24.04}
          - {arch: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
    env:
      ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Check the tag
        run: deploy/release/check-tag "$GITHUB_REF_NAME"
      - name: Build the image
        run: |
          docker build --tag "tapestry:$ARCH" --provenance=false \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --label "org.opencontainers.image.revision=$GITHUB_SHA" \
            --label "org.opencontainers.image.version=${GITHUB_REF_NAME#v}" \
            --label org.opencontainers.image.licenses=Apache-2.0 .
      - name: Run it
        run: test "$(docker run --rm "tapestry:$ARCH" --version)" = "tapestry ${GITHUB_REF_NAME#v}"
      - name: Save it, and the binary in it
        run: |
          mkdir out
          docker save --output "out/image-$ARCH.tar" "tapestry:$ARCH"
          docker cp "$(docker create "tapestry:$ARCH"):/usr/local/bin/tapestry" tapestry
          tar --owner=0 --group=0 -czf "out/tapestry-${GITHUB_REF_NAME#v}-linux-$ARCH.tar.gz" tapestry LICENSE
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: image-${{ matrix.arch }}
          path: out/image-*
          if-no-files-found: error
          retention-days: 7
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: asset-${{ matrix.arch }}
          path: out/tapestry-*
          if-no-files-found: error
          retention-days: 7

  push:
    name: Push the image and the chart
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: image-*
          merge-multiple: true
          path: images
      - name: Sign in to the registry
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
      # A registry takes only names in lower case.
      - name: Push the image
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}
          for arch in amd64 arm64; do
            docker load --input "images/image-$arch.tar"
            docker tag "tapestry:$arch" "$image-$arch"
            docker push "$image-$arch"
          done
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
      - name: Push the chart
        run: |
          manual=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME/docs
          deploy/release/package-chart "ghcr.io/${GITHUB_REPOSITORY,,}" "$manual" out
          helm push "out/tapestry-${GITHUB_REF_NAME#v}.tgz" "oci://ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/charts"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: asset-chart
          path: out/*.tgz
          if-no-files-found: error
          retention-days: 7

  release:
    name: Publish the release
    needs: push
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: asset-*
          merge-multiple: true
      - name: Publish the binaries and the chart, with their checksums
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: |
          sha256sum tapestry-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes --prerelease="$PRERELEASE" tapestry-* SHA256SUMS

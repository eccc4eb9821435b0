# Publishes a tag such as v0.3.0: the downloads as a release, and the image and chart in this
# repository's registry.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
  packages: write
jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
      - name: Name the image, and hold the tag against the chart
        run: |
          version=${GITHUB_REF_NAME#v}
          grep -Fx "version: $version" charts/gpu-usher/Chart.yaml
          grep -Fx "appVersion: $version" charts/gpu-usher/Chart.yaml
          echo "VERSION=$version" >>"$GITHUB_ENV"
          echo "IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_ENV"
      - name: Build and test
        run: |
          mvn --batch-mode --no-transfer-progress -Drelease.image="$IMAGE" verify
          test -f "src/app/target/release/gpu-usher-$VERSION.cdx.json"
      - name: Push the image
        run: |
          buildah login --username "$GITHUB_ACTOR" --password-stdin ghcr.io <<<"$GH_TOKEN"
          buildah build --platform linux/amd64,linux/arm64 --manifest "$IMAGE:$VERSION" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
          buildah manifest push --all "$IMAGE:$VERSION" "docker://$IMAGE:$VERSION"
      - name: Push the chart
        run: |
          helm registry login --username "$GITHUB_ACTOR" --password-stdin ghcr.io <<<"$GH_TOKEN"
          helm push "src/app/target/release/gpu-usher-$VERSION.tgz" "oci://$IMAGE/charts"
      - name: Publish the downloads
        run: |
          gh release create "$GITHUB_REF_NAME" --verify-tag --title "GPU Usher $VERSION" \
            --notes-file <(awk -v title="## $VERSION" '/^## / { keep = $0 == title; next } keep' CHANGELOG.md) \
            src/app/target/release/*

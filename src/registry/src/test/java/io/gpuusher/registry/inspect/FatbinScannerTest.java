package io.gpuusher.registry.inspect;

import static io.gpuusher.registry.inspect.Fixtures.container;
import static io.gpuusher.registry.inspect.Fixtures.join;
import static io.gpuusher.registry.inspect.Fixtures.library;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.workload.image.Library;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FatbinScannerTest {
  private static final List<String> TARGETS =
      List.of(
          "sm_50", "sm_75", "sm_90", "sm_90a", "sm_100f", "sm_120", "compute_80", "compute_90a");

  /** Gives the bytes in pieces of any size, as a network does. */
  private static Optional<Binary> scan(byte[] file, Random random) throws IOException {
    var in =
        new ByteArrayInputStream(file) {
          @Override
          public synchronized int read(byte[] into, int offset, int length) {
            return super.read(into, offset, Math.min(length, 1 + random.nextInt(300)));
          }
        };
    return FatbinScanner.scan("libx.so", in);
  }

  private static Binary scan(byte[] file) throws IOException {
    return scan(file, new Random(1)).orElseThrow();
  }

  private static ByteBuffer view(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  @Test
  void countsEveryContainerAmongRandomBytes() throws IOException {
    var random = new Random(16);
    for (int round = 0; round < 500; round++) {
      Map<String, Integer> expected = new HashMap<>();
      byte[][] parts = new byte[1 + random.nextInt(12)][];
      for (int i = 0; i < parts.length; i++) {
        List<String> held = new ArrayList<>(TARGETS);
        Collections.shuffle(held, random);
        held = held.subList(0, 1 + random.nextInt(held.size()));
        held.forEach(target -> expected.merge(target, 1, Integer::sum));
        byte[] noise = new byte[random.nextInt(700)];
        random.nextBytes(noise);
        parts[i] = join(noise, container(held.toArray(String[]::new)));
      }

      assertThat(scan(library(13, parts), random))
          .contains(new Binary(new Library("libx.so", parts.length, expected, 13), ""));
    }
  }

  @Test
  void changedBytesNeverThrowNorGiveATargetThatCannotBeRead() throws IOException {
    var random = new Random(17);
    int damaged = 0;
    for (int round = 0; round < 20_000; round++) {
      byte[] file = library(12, container("sm_80", "compute_90"), container("sm_90a"));
      for (int changes = 1 + random.nextInt(6); changes > 0; changes--) {
        file[random.nextInt(file.length)] = (byte) random.nextInt(256);
      }
      Binary found = scan(file, random).orElse(null);
      if (found != null && found.damage().isEmpty()) {
        assertThat(found.library().kernels().toString())
            .isEqualTo(String.join(";", found.library().cudaArchs()));
      } else {
        damaged++;
      }
    }
    assertThat(damaged).isBetween(2_000, 18_000);
  }

  @Test
  void aContainerThatEndsEarlyIsDamage() throws IOException {
    byte[] file = join(container("sm_75"), container("sm_80", "sm_90"));
    for (int length = 120 + 24; length < file.length; length++) {
      assertThat(scan(Arrays.copyOf(file, length)).damage())
          .isEqualTo("has a container at byte 120 whose sizes do not add up");
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 100, 207, 209, 4096, -1, Long.MAX_VALUE, Long.MIN_VALUE})
  void aWrongSizeIsDamage(long size) throws IOException {
    for (int field : List.of(8, 16 + 8)) {
      byte[] wrong = container("sm_80", "sm_90");
      view(wrong).putLong(field, size);

      assertThat(scan(library(12, wrong)).damage()).contains("do not add up");
    }
  }

  @Test
  void anElfFileThatEndsBetweenContainersIsDamage() throws IOException {
    byte[] file = library("sm_80");
    view(file).putShort(4, (short) 0x0102).putLong(40, 5000).putShort(52, (short) 64);

    assertThat(scan(file).damage()).isEqualTo("is cut short: 224 of 5000 bytes");
  }

  @Test
  void passesOverEmptyContainersStrayMagicAndLinkTimeCode() throws IOException {
    byte[] stray =
        join(Arrays.copyOf(container(), 8), "is only code that reads them".getBytes(UTF_8));

    assertThat(scan(library(12, container(), container("compute_80"), stray, container("lto_90"))))
        .isEqualTo(new Binary(new Library("libx.so", 1, Map.of("compute_80", 1), 12), ""));
  }

  @Test
  void withAStaticRuntimeOnlyPtxTellsTheMajor() throws IOException {
    byte[] ptx = container("compute_80");
    view(ptx).putShort(16 + 26, (short) 9);
    byte[] symbol = "libcudart_static_12".getBytes(UTF_8);

    assertThat(scan(join(symbol, ptx)).library().cudaMajor()).isEqualTo(13);
    assertThat(scan(join(symbol, container("sm_80"))).library().cudaMajor()).isNull();
  }
}

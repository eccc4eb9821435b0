package io.gpuusher.registry.lookup;

import io.gpuusher.core.text.DataFile;
import io.netty.util.NetUtil;
import java.math.BigInteger;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.List;

/**
 * Tells {@link AddressGuard} whether an IP address is public, which means outside IANA's
 * special-purpose address registries.
 */
final class PublicAddresses {
  private static final Block GLOBAL_UNICAST = Block.of("2000::", 3);

  /**
   * IPv4-mapped and NAT64 addresses, which are judged by the IPv4 address in their last four bytes.
   */
  private static final List<Block> WRAPPED =
      List.of(
          new Block(new byte[] {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -1, -1, 0, 0, 0, 0}, 96),
          Block.of("64:ff9b::", 96));

  private static final List<Block> SPECIAL =
      DataFile.rows(PublicAddresses.class, "special-addresses.txt").stream()
          .map(row -> Block.of(row.get(0), Integer.parseInt(row.get(1))))
          .toList();

  private PublicAddresses() {}

  static boolean contains(InetAddress address) {
    return contains(address.getAddress());
  }

  private static boolean contains(byte[] address) {
    if (WRAPPED.stream().anyMatch(block -> block.contains(address))) {
      return contains(Arrays.copyOfRange(address, 12, 16));
    }
    return (address.length == 4 || GLOBAL_UNICAST.contains(address))
        && SPECIAL.stream().noneMatch(block -> block.contains(address));
  }

  record Block(int bytes, int hostBits, BigInteger network) {
    Block(byte[] first, int prefixBits) {
      this(
          first.length,
          first.length * 8 - prefixBits,
          new BigInteger(1, first).shiftRight(first.length * 8 - prefixBits));
    }

    static Block of(String first, int prefixBits) {
      return new Block(NetUtil.createByteArrayFromIpAddressString(first), prefixBits);
    }

    boolean contains(byte[] address) {
      return address.length == bytes
          && new BigInteger(1, address).shiftRight(hostBits).equals(network);
    }
  }
}

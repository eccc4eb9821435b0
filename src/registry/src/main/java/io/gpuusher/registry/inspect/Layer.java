package io.gpuusher.registry.inspect;

/**
 * One layer of an image.
 *
 * @param name the name under which {@link Blobs} finds the layer
 * @param digest the digest of the stored bytes, or of the uncompressed bytes if {@code
 *     digestOfUnpacked}; empty for a plain tar file
 * @param size the number of stored bytes
 */
record Layer(String name, String digest, boolean digestOfUnpacked, long size) {}

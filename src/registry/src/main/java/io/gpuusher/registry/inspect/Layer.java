package io.gpuusher.registry.inspect;

/**
 * One layer of an image.
 *
 * @param name where its image keeps it
 * @param digest of the stored bytes, or else of the unpacked ones; empty for a bare tar file
 * @param size of the stored bytes
 */
record Layer(String name, String digest, boolean digestOfUnpacked, long size) {}

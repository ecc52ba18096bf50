/** The client of pkseed, which issues IDs, serial numbers and codes that never repeat. Begin with {@link Client}. */
package pkseed;

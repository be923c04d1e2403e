package dev.resilience.internal.http;

import org.jspecify.annotations.Nullable;

/**
 * Where a request came from, as it was before the server or Spring applied any forwarded header.
 *
 * @param peer the address at the other end of the socket, or null if it has none
 * @param forwarded all lines of the header in which proxies name their clients, joined by commas
 * @param vouched the client according to a server that has its own list of proxies, or null on other servers
 * @param stated the client according to the PROXY protocol, or null if the connection did not begin with it
 */
public record Origin(
        @Nullable String peer,
        String forwarded,
        @Nullable String vouched,
        @Nullable String stated) {
    public Origin(@Nullable String peer, String forwarded, @Nullable String vouched) {
        this(peer, forwarded, vouched, null);
    }
}

package dev.resilience.internal.http;

import org.jspecify.annotations.Nullable;

/**
 * Where a request came from, before the server or Spring applied any forwarded header.
 *
 * @param peer the address at the other end of the socket, or null if it has none
 * @param forwarded all lines of the header in which proxies name their clients, joined by commas
 * @param serversClient the client according to a server that has its own list of proxies, or null on other servers
 * @param proxyProtocolClient the client according to the PROXY protocol, or null if the connection does not use it
 */
public record Origin(
        @Nullable String peer,
        String forwarded,
        @Nullable String serversClient,
        @Nullable String proxyProtocolClient) {
    public Origin(@Nullable String peer, String forwarded, @Nullable String serversClient) {
        this(peer, forwarded, serversClient, null);
    }
}

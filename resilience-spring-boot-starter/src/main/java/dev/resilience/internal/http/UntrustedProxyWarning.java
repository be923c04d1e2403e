package dev.resilience.internal.http;

import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.LogFactory;

/**
 * Warns once that all clients of a proxy count as one caller. Otherwise this shows only when they are refused together.
 */
final class UntrustedProxyWarning {
    private final AtomicBoolean logged = new AtomicBoolean();
    private final HttpRuleDefinitions definitions;
    private final String header;

    UntrustedProxyWarning(HttpRuleDefinitions definitions, String header) {
        this.definitions = definitions;
        this.header = header;
    }

    void headerIgnored(RequestState request) {
        if (!logged.get() && definitions.usesAddresses() && logged.compareAndSet(false, true)) {
            LogFactory.getLog(UntrustedProxyWarning.class)
                    .warn("A request from " + request.client() + " names a client in " + header
                            + " or the PROXY protocol, but that address is not a"
                            + " trusted proxy. So all clients behind it share one allowance in limits by address, and"
                            + " the lists cannot tell them apart. If it is your proxy, add it to"
                            + " resilience.http.trusted-proxies. This is logged once.");
        }
    }
}

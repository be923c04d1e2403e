package dev.resilience.internal.http;

import dev.resilience.internal.settings.SettingsTree;
import java.util.List;
import java.util.function.Supplier;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;
import org.springframework.util.function.SingletonSupplier;

/** Finds server set-ups in which a client can forge its address, and the settings that are unsafe in them. */
public final class AddressChecks {
    private static final String UNDERTOW =
            "org.springframework.boot.web.embedded.undertow.ConfigurableUndertowWebServerFactory";
    private static final List<String> TOMCAT = List.of(
            "org.springframework.boot.tomcat.ConfigurableTomcatWebServerFactory",
            "org.springframework.boot.web.embedded.tomcat.ConfigurableTomcatWebServerFactory");
    private static final String HIDDEN_PEER =
            "Tomcat's RemoteIpValve treats every private address as a proxy, so a client with a private address can"
                    + " claim any other address. List your proxies in the valve's internalProxies.";
    private static final String DEPENDS_ON_ADDRESSES = "Limits or lists here depend on addresses, but ";

    /** The servlet container, which a WAR does not configure. */
    @FunctionalInterface
    public interface Container {
        /** Whether it replaces the peer's address before our filters run, with one that a private client can write. */
        boolean hidesPeer();
    }

    private final WebEnvironment environment;
    private final Environment properties;
    private final Supplier<Boolean> undertow;

    AddressChecks(WebEnvironment environment) {
        this.environment = environment;
        properties = environment.context.getEnvironment();
        undertow = SingletonSupplier.of(() -> environment.hasBean(UNDERTOW))::obtain;
    }

    private boolean hidesPeer() {
        return environment.context.getBeanProvider(Container.class).stream().anyMatch(Container::hidesPeer);
    }

    /** Whether Tomcat has its own list of proxies, other than the common one that matches every address. */
    private boolean tomcatListsProxies() {
        String listed = properties.getProperty("server.tomcat.remoteip.internal-proxies", ".*");
        return !listed.equals(".*") && !listed.contains("/0") && TOMCAT.stream().anyMatch(environment::hasBean);
    }

    /** Why any client can forge its address on Undertow, and what to set. Null if none can. */
    @Nullable
    String whyUndertowIsUnsafe() {
        if (!undertow.get()) {
            return null;
        }
        ForwardedHeaders forwarded = ForwardedHeaders.of(properties);
        return (forwarded.byServer() || (environment.reactive && forwarded.bySpring()))
                ? "on Undertow, forwarded headers replace the peer's address with one that the client writes. Set "
                        + ForwardedHeaders.OLD_STRATEGY + " to " + (environment.reactive ? "none" : "framework")
                        + ", and list your proxies in resilience.http.trusted-proxies."
                : null;
    }

    /** Why some clients can forge their address under these settings, and what to set. Null if none can. */
    @Nullable
    String whyAddressesCanBeForged(HttpSettings settings) {
        String ofServer = hidesPeer() ? HIDDEN_PEER : whyUndertowIsUnsafe();
        if (ofServer != null) {
            return ofServer;
        }
        return environment.web
                        && settings.trustedProxies().isEmpty()
                        && ForwardedHeaders.of(properties).byServer()
                ? "every private address is treated as a proxy, so a client with a private address can claim any other"
                        + " address. List your proxies in resilience.http.trusted-proxies. If there are none, set "
                        + ForwardedHeaders.strategyKey(properties) + " to none."
                : null;
    }

    /**
     * Reports the settings that a forged address would defeat. If only private clients can forge one, limits and the
     * deny list get a warning instead, because they are still correct for all public clients. Limits per user get
     * none, because no user can escape them.
     *
     * @param usesAddresses whether any guard or list tells callers apart by their address
     * @param limitsPerAddress whether any guard does so for logged-in callers too
     */
    void checkAtStartUp(SettingsTree tree, HttpSettings settings, boolean usesAddresses, boolean limitsPerAddress) {
        boolean trustsPeers = !settings.trustedPeers().isEmpty();
        boolean trustsMachines = trustsPeers || !settings.trustedProxies().isEmpty();
        String onUndertow = whyUndertowIsUnsafe();
        String forgeable = usesAddresses ? whyAddressesCanBeForged(settings) : null;
        if (onUndertow != null && (usesAddresses || trustsMachines)) {
            tree.report(DEPENDS_ON_ADDRESSES + onUndertow);
        } else if (forgeable != null && settings.allow().namesAddresses()) {
            tree.report("http.allow exempts an address, but " + forgeable);
        } else if (forgeable != null
                && (limitsPerAddress || settings.deny().namesAddresses())
                && (hidesPeer() || !tomcatListsProxies())) {
            LogFactory.getLog(AddressChecks.class).warn(DEPENDS_ON_ADDRESSES + forgeable);
        }
        // In all other set-ups a peer is identified by its socket, which no header changes.
        if (trustsPeers && hidesPeer()) {
            tree.report("http.trusted-peers trusts an address, but " + HIDDEN_PEER);
        }
    }
}

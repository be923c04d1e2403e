package dev.resilience.internal.fleet;

import dev.resilience.core.spi.settings.Text;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Supplier;
import org.springframework.core.env.PropertyResolver;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;

/** What operators call this instance. The name usually outlasts a restart, and the id never does. */
public final class InstanceName {
    private static final int MAX_LENGTH = 100;

    private final String id = UUID.randomUUID().toString();
    private final PropertyResolver properties;

    /** Finding it may ask a name server, so that is done once, and not at start-up. */
    private final Supplier<String> host = SingletonSupplier.of(InstanceName::findHost)::obtain;

    public InstanceName(PropertyResolver properties) {
        this.properties = properties;
    }

    private static String findHost() {
        String known = System.getenv("HOSTNAME");
        try {
            return StringUtils.hasText(known)
                    ? known
                    : InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException e) {
            return "unknown";
        }
    }

    public String id() {
        return id;
    }

    /** {@code spring.application.instance-id}, or else the host with the port, or with no server the process id. */
    public String name() {
        String stated = properties.getProperty("spring.application.instance-id");
        String port = properties.getProperty("local.server.port");
        return Text.shorten(
                Objects.requireNonNullElseGet(
                        stated,
                        () -> host.get()
                                + (port != null
                                        ? ":" + port
                                        : " pid " + ProcessHandle.current().pid())),
                MAX_LENGTH);
    }

    /** Counters of two replies may be subtracted only if this is the same in both. */
    public Map<String, String> toMap() {
        return Map.of("name", name(), "id", id);
    }
}

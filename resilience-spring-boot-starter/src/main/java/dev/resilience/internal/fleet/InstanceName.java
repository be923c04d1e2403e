package dev.resilience.internal.fleet;

import dev.resilience.core.spi.settings.Text;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Map;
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

    /** It is read once, because a placeholder such as {@code random.value} has a new value each time. */
    private final Supplier<String> stated;

    public InstanceName(PropertyResolver properties) {
        this.properties = properties;
        stated = SingletonSupplier.of(() -> properties
                .resolvePlaceholders("${spring.application.instance-id:}")
                .strip())::obtain;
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

    String id() {
        return id;
    }

    /**
     * {@code spring.application.instance-id} if it is set. Otherwise the host and the port, or the host and the process
     * id if there is no web server.
     */
    public String name() {
        String name = stated.get();
        if (name.isEmpty()) {
            String port = properties.getProperty("local.server.port");
            name = host.get()
                    + (port != null
                            ? ":" + port
                            : " pid " + ProcessHandle.current().pid());
        }
        return Text.shorten(name, MAX_LENGTH);
    }

    /** Counters of two replies may be subtracted only if this is the same in both. */
    public Map<String, String> toMap() {
        return Map.of("name", name(), "id", id);
    }
}

package dev.resilience.internal.http;

import dev.resilience.core.spi.settings.Names;
import dev.resilience.internal.support.HeaderNames;
import org.springframework.boot.cloud.CloudPlatform;
import org.springframework.core.env.Environment;

/**
 * What Boot's settings say about the proxies in front of the application.
 *
 * @param name the header in which they name their clients. They forward all other headers as the client wrote them
 * @param byServer whether the web server applies forwarded headers, as it does by default on a cloud platform
 * @param bySpring whether Spring applies them
 */
public record ForwardedHeaders(String name, boolean byServer, boolean bySpring) {
    static final String OLD_STRATEGY = "server.forward-headers-strategy";

    /** Since Boot 4.2. */
    private static final String PREFIX = "server.request.header.forwarded.";

    /** The key of the strategy setting that this application uses. */
    static String strategyKey(Environment environment) {
        return environment.getProperty(PREFIX + "strategy", "").isBlank() ? OLD_STRATEGY : PREFIX + "strategy";
    }

    public static ForwardedHeaders of(Environment environment) {
        String strategy = environment.getProperty(strategyKey(environment), "");
        CloudPlatform platform = CloudPlatform.getActive(environment);
        return new ForwardedHeaders(
                Names.same(environment.getProperty(PREFIX + "naming", ""), "rfc-7239")
                        ? "Forwarded"
                        : HeaderNames.FORWARDED_FOR,
                strategy.isBlank()
                        ? platform != null && platform.isUsingForwardHeaders()
                        : Names.same(strategy, "web-server") || Names.same(strategy, "native"),
                Names.same(strategy, "framework"));
    }
}

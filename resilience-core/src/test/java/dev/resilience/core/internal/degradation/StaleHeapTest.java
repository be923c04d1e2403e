package dev.resilience.core.internal.degradation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Kind;
import dev.resilience.core.Resilience;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Offers a small JVM several times its heap in stale values. */
class StaleHeapTest {
    enum Payload {
        IN_THE_VALUE,
        IN_THE_KEY,
        HIDDEN_FROM_THE_ESTIMATE
    }

    @ParameterizedTest
    @EnumSource
    void staleValuesCannotExhaustTheHeap(Payload payload, @TempDir Path directory) throws Exception {
        Path output = directory.resolve("output");
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx48m",
                        "-XX:+ExitOnOutOfMemoryError",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Flood.class.getName(),
                        payload.name())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(process.waitFor(2, TimeUnit.MINUTES)).isTrue();
            assertThat(Files.readString(output, UTF_8)).contains("served as stale");
            assertThat(process.exitValue()).isZero();
        } finally {
            process.destroyForcibly();
        }
    }

    static final class Flood {
        private static final int FEATURES = 8;
        private static final int VALUES = 4000;
        private static final int BYTES = 50_000;

        public static void main(String[] arguments) {
            Payload payload = Payload.valueOf(arguments[0]);
            try (Resilience resilience = Resilience.create()) {
                for (int i = 0; i < FEATURES; i++) {
                    resilience.define(Kind.FEATURE, "f" + i, Map.of("stale", "1h", "stale-scope", "everyone"));
                }
                for (int i = 0; i < VALUES; i++) {
                    load(
                            resilience,
                            "f" + i % FEATURES,
                            payload == Payload.IN_THE_KEY ? "k".repeat(BYTES) + i : i,
                            switch (payload) {
                                case IN_THE_VALUE -> new byte[BYTES];
                                case IN_THE_KEY -> i;
                                case HIDDEN_FROM_THE_ESTIMATE -> new AtomicReference<>(new byte[BYTES]);
                            });
                }
                load(resilience, "f0", "last", "served as stale");
                resilience.change("features.f0.state", "off");
                System.out.println(load(resilience, "f0", "last", "fresh"));
            }
        }

        private static Object load(Resilience resilience, String feature, Object key, Object value) {
            return resilience.guard(feature).key(key).call(() -> value);
        }
    }
}

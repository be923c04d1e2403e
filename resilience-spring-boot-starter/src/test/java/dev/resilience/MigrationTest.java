package dev.resilience;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;
import static org.springframework.test.util.ReflectionTestUtils.invokeMethod;

import dev.resilience.core.ManualTime;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.util.StringUtils;

/** Compiles the examples of docs/migrating.md, each "before" against its own library, and runs each "after" with its YAML. */
public class MigrationTest {
    private static final Path PAGE = Path.of("../docs/migrating.md");
    private static final List<String> CLASSES =
            List.of("before.Shipping", "after.Shipping", "before.Availability", "after.Availability");

    private static final Map<String, String> IMPORTS = Map.of("before", """
            import com.alibaba.csp.sentinel.annotation.SentinelResource;
            import io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker;
            import io.github.resilience4j.ratelimiter.annotation.RateLimiter;
            import io.github.resilience4j.retry.annotation.Retry;
            """, "after", """
            import dev.resilience.annotation.*;
            import dev.resilience.core.RefusedException;
            """);

    /** The class around a snippet, and the method body that the page leaves out. */
    private record Around(String source, String body) {}

    private static final Map<String, Around> AROUND = Map.of(
            "Shipping", new Around("""
                    public class Shipping {
                        private final Carrier carrier;
                        public Shipping(Carrier carrier) { this.carrier = carrier; }
                        private int flatRate(String postcode, Throwable cause) { return 499; }
                    """, "return carrier.quote(postcode);"),
            "Availability", new Around("""
                    public class Availability {
                        private final Warehouse warehouse;
                        public Availability(Warehouse warehouse) { this.warehouse = warehouse; }
                    """, "return warehouse.count(sku) + \" in stock\";"));

    private static URLClassLoader examples;

    public interface Carrier {
        int quote(String postcode);
    }

    public interface Warehouse {
        int count(String sku);
    }

    public static class NoSuchProduct extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    @BeforeAll
    static void compile(@TempDir Path folder) throws IOException {
        List<String> snippets = ManualTest.find("(?s)```java\n(.*?)```", PAGE);
        assertThat(snippets).hasSameSizeAs(CLASSES);
        List<String> arguments = new ArrayList<>(List.of("-proc:none", "-cp", System.getProperty("java.class.path")));
        for (int i = 0; i < snippets.size(); i++) {
            Path file = folder.resolve(CLASSES.get(i).replace('.', '/') + ".java");
            Path directory = Files.createDirectories(file.getParent());
            Around around = AROUND.get(StringUtils.unqualify(CLASSES.get(i)));
            Files.writeString(
                    file,
                    "package %s; import dev.resilience.MigrationTest.*; %s %s %s }"
                            .formatted(
                                    directory.getFileName(),
                                    IMPORTS.get(directory.getFileName().toString()),
                                    around.source(),
                                    snippets.get(i).replace("...", around.body())));
            arguments.add(file.toString());
        }
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler().run(null, null, errors, arguments.toArray(String[]::new));
        assertThat(status).as(errors.toString(StandardCharsets.UTF_8)).isZero();
        examples = new URLClassLoader(new URL[] {folder.toUri().toURL()}, MigrationTest.class.getClassLoader());
    }

    @AfterAll
    static void close() throws IOException {
        examples.close();
    }

    @Test
    void theQuoteIsLimitedRetriedAndCutOffAsItWasUnderResilience4j() throws Exception {
        Carrier carrier = mock();
        when(carrier.quote("near")).thenReturn(250);
        when(carrier.quote("far")).thenThrow(new IllegalStateException("down"));
        application("after.Shipping", "carrier")
                .withBean(Carrier.class, () -> carrier)
                .run(context -> {
                    Object shipping = context.getBean("example");
                    ManualTime time = context.getBean(ManualTime.class);
                    Supplier<Object> near = () -> invokeMethod(shipping, "cents", "near");
                    assertThat(Stream.generate(near).limit(50)).containsOnly(250);
                    assertThat(near.get()).isEqualTo(499);

                    time.advance(Duration.ofSeconds(1));
                    Supplier<Object> far = () -> invokeMethod(shipping, "cents", "far");
                    assertThat(Apps.whileTimePasses(time, 0, far)).isEqualTo(499);
                    verify(carrier, times(2)).quote("far");
                    assertThat(Apps.whileTimePasses(
                                    time, 0, () -> Stream.generate(far).limit(5).toList()))
                            .containsOnly(499);
                    verify(carrier, times(5)).quote("far");
                });
    }

    @Test
    void theStockQueryTellsARefusalFromAFailureAsItDidUnderSentinel() throws Exception {
        Warehouse warehouse = mock();
        when(warehouse.count("teapot")).thenReturn(3);
        when(warehouse.count("unicorn")).thenThrow(new NoSuchProduct());
        when(warehouse.count("kettle")).thenThrow(new IllegalStateException("down"));
        application("after.Availability", "stock")
                .withBean(Warehouse.class, () -> warehouse)
                .run(context -> {
                    Object availability = context.getBean("example");
                    Supplier<Object> teapot = () -> invokeMethod(availability, "describe", "teapot");
                    assertThat(Stream.generate(teapot).limit(100)).containsOnly("3 in stock");
                    assertThat(teapot.get()).isEqualTo("Please try again");

                    context.getBean(ManualTime.class).advance(Duration.ofSeconds(11));
                    assertThatThrownBy(() -> invokeMethod(availability, "describe", "unicorn"))
                            .isInstanceOf(NoSuchProduct.class);
                    Supplier<Object> kettle = () -> invokeMethod(availability, "describe", "kettle");
                    assertThat(Stream.generate(kettle).limit(5)).containsOnly("Stock unknown");
                    assertThat(teapot.get()).isEqualTo("Please try again");
                });
    }

    private static ApplicationContextRunner application(String example, String guard) throws Exception {
        String yaml = ManualTest.find("(?s)```yaml\n(resilience:.*?)```", PAGE).stream()
                .filter(each -> each.contains(guard))
                .findFirst()
                .orElseThrow();
        var settings = new YamlPropertySourceLoader()
                .load("manual", new ByteArrayResource(yaml.getBytes(StandardCharsets.UTF_8)))
                .get(0);
        return Apps.with()
                .withClassLoader(examples)
                .withInitializer(
                        context -> context.getEnvironment().getPropertySources().addLast(settings))
                .withBean("example", examples.loadClass(example));
    }
}

package dev.resilience;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Kind;
import dev.resilience.core.internal.degradation.DegradationSettings;
import dev.resilience.core.internal.overload.SheddingSettings;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.settings.Schema;
import dev.resilience.internal.changes.StoreSettings;
import dev.resilience.internal.drills.DrillSettings;
import dev.resilience.internal.http.CanarySettings;
import dev.resilience.internal.http.HttpSettings;
import dev.resilience.internal.http.RuleSettings;
import dev.resilience.internal.http.TenantSettings;
import dev.resilience.internal.messaging.MessagingSettings;
import dev.resilience.internal.redis.RedisSettings;
import dev.resilience.internal.settings.StarterSettings;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.io.ByteArrayResource;

/** Checks the README and docs/ against the product: their Java compiles, their YAML binds, and their links lead somewhere. */
class ManualTest {
    private static final Path ROOT = Path.of("..");

    /** The consumer builds, {@link MigrationTest} and {@link GettingStartedTest} run the Java of these pages. */
    private static final List<String> TESTED_ELSEWHERE =
            List.of("testing.md", "spring-cloud.md", "migrating.md", "getting-started.md", "README.zh-CN.md");

    /** The imports, and the application around the snippets. */
    private static final String PREAMBLE = """
            import static dev.resilience.core.Algorithm.*;
            import static dev.resilience.core.Priority.*;
            import dev.resilience.annotation.*;
            import dev.resilience.core.*;
            import dev.resilience.web.*;
            import java.net.URI;
            import java.time.Duration;
            import java.util.*;
            import org.springframework.context.annotation.Bean;
            import org.springframework.context.event.EventListener;
            import org.springframework.kafka.annotation.KafkaListener;
            import org.springframework.transaction.annotation.Transactional;
            class Around {
                interface Product {} interface Receipt {} interface Payment {} interface Order {} interface Cart {}
                interface Hit {} interface Address {} interface Message {} interface Quote {} interface Report {} interface Query {}
                interface Index { List<Hit> find(String query); }
                interface Orders { Order place(long userId, Cart cart); }
                record Key(String owner, String tenant) {} record Result<T>(int code, T data) {} interface Stock {}
                ThreadLocal<String> USER;
                interface ApiKeys { Optional<Key> find(String key); }
                Resilience resilience; Index index; Orders orders; String query; long userId; Cart cart;
            }
            """;

    static List<Path> pages() throws IOException {
        try (Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
            return Stream.concat(
                            Stream.of("README.md", "README.zh-CN.md", "CHANGELOG.md")
                                    .map(ROOT::resolve),
                            docs.filter(page -> page.toString().endsWith(".md")).sorted())
                    .toList();
        }
    }

    static List<String> find(String pattern, Path page) throws IOException {
        return Pattern.compile(pattern)
                .matcher(Files.readString(page))
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    @Test
    void everyJavaSnippetCompiles(@TempDir Path folder) throws IOException {
        StringBuilder source = new StringBuilder(PREAMBLE);
        int count = 0;
        for (Path page : pages()) {
            for (String snippet : TESTED_ELSEWHERE.stream().anyMatch(page::endsWith)
                    ? List.<String>of()
                    : find("(?s)```java\n(.*?)```", page)) {
                String code = snippet.replace("{ ... }", "{ throw null; }");
                source.append("class Snippet%d extends Around {\n%s}\n"
                        .formatted(count++, code.startsWith("@") ? code : "void run() {\n" + code + "}\n"));
            }
        }
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        String file = Files.writeString(folder.resolve("Snippets.java"), source).toString();
        int status = ToolProvider.getSystemJavaCompiler()
                .run(null, null, errors, "-proc:none", "-cp", System.getProperty("java.class.path"), file);
        assertThat(count).isPositive();
        assertThat(status).as(errors.toString(StandardCharsets.UTF_8)).isZero();
    }

    static List<String> yaml() throws IOException {
        List<String> all = new ArrayList<>();
        for (Path page : pages()) {
            all.addAll(find("(?s)```yaml\n(.*?)```", page));
        }
        return all.stream().filter(snippet -> snippet.contains("resilience:")).toList();
    }

    /** No bean here uses the entries, and no snippet may reach a real file or host. */
    @ParameterizedTest
    @MethodSource("yaml")
    void everyYamlSnippetBinds(String snippet, @TempDir Path folder) throws IOException {
        String local = snippet.replaceAll("path: /var/\\S+", "path: " + folder.resolve("changes.yml"))
                .replace("type: redis", "type: memory")
                .replace("com.vendor.StockClient", "java.util.UUID");
        var source = new YamlPropertySourceLoader()
                .load("manual", new ByteArrayResource(local.getBytes(StandardCharsets.UTF_8)))
                .get(0);
        Apps.with()
                .withPropertyValues("resilience.unused=warn")
                .withPropertyValues(
                        snippet.contains(" tenant: ")
                                ? new String[0]
                                : new String[] {"resilience.http.tenant=claim:id"})
                .withInitializer(
                        context -> context.getEnvironment().setConversionService(new ApplicationConversionService()))
                .withInitializer(
                        context -> context.getEnvironment().getPropertySources().addLast(source))
                .run(context -> assertThat(context).hasNotFailed());
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyLinkLeadsToAFileAndAHeading(Path page) throws IOException {
        for (String link : find("]\\((?!http)([^)]+)\\)", page)) {
            String[] parts = link.split("#", 2);
            Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
            assertThat(target).exists();
            if (parts.length == 2) {
                assertThat(find("(?m)^#+ (.*)", target).stream()
                                .map(heading -> heading.toLowerCase(Locale.ROOT)
                                        .replaceAll("(?U)[^\\w -]", "")
                                        .replace(' ', '-')))
                        .as(link)
                        .contains(parts[1]);
            }
        }
    }

    @Test
    void everySettingIsListedWithItsRealDefault() throws IOException {
        for (Kind kind : Kind.values()) {
            boolean judgesResults =
                    List.of("features", "circuit-breakers", "retries").contains(kind.key());
            assertListed(
                    table("For every kind of guard")
                            + (judgesResults ? table("For features, breakers and retries") : "")
                            + table("`" + kind.key() + "`"),
                    "",
                    GuardKind.of(kind).schema());
        }
        assertListed(table("`http.rules`"), "", new Schema<>(RuleSettings.class));
        assertListed(table("`http.canaries`"), "", new Schema<>(CanarySettings.class));
        assertListed(table("`tenants`"), "", new Schema<>(TenantSettings.class));
        assertListed(table("`faults`"), "", new Schema<>(DrillSettings.class));
        String whole = table("For the whole application").replace(".<reason>", "");
        Map.of(
                        "",
                        StarterSettings.class,
                        "degradation.",
                        DegradationSettings.class,
                        "shedding.",
                        SheddingSettings.class,
                        "http.",
                        HttpSettings.class,
                        "store.",
                        StoreSettings.class,
                        "messaging.",
                        MessagingSettings.class,
                        "redis.",
                        RedisSettings.class)
                .forEach((prefix, settings) -> assertListed(whole, prefix, new Schema<>(settings)));
    }

    private static String table(String heading) throws IOException {
        return find("(?s)## " + heading + "(.*?)(\n## |\\z)", ROOT.resolve("docs/settings.md"))
                .get(0);
    }

    private static void assertListed(String table, String prefix, Schema<?> schema) {
        for (Schema.Key key : schema.keys()) {
            String byDefault = !key.required().isEmpty()
                    ? "required "
                    : key.byDefault().isEmpty() ? "" : "`" + key.byDefault() + "` ";
            assertThat(table).contains("| `" + prefix + key.name() + "` | " + byDefault + "|");
        }
    }
}

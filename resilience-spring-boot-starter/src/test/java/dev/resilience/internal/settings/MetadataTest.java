package dev.resilience.internal.settings;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Apps;
import dev.resilience.core.Kind;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.settings.Schema;
import dev.resilience.internal.http.HttpSettings;
import dev.resilience.internal.messaging.MessagingSettings;
import dev.resilience.internal.redis.RedisSettings;
import dev.resilience.internal.sql.DatabaseSettings;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.FileSystemResource;
import org.springframework.util.ClassUtils;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Holds the file behind IDE completion to the settings that really exist. */
class MetadataTest {
    private final Map<String, JsonNode> described = new HashMap<>();

    MetadataTest() throws IOException {
        new JsonMapper()
                .readTree(new FileSystemResource("src/main/resources/META-INF/spring-configuration-metadata.json")
                        .getContentAsByteArray())
                .get("properties")
                .forEach(property -> described.put(property.get("name").asString(), property));
    }

    private void assertDescribed(String prefix, Stream<Schema.Key> keys) {
        keys.forEach(key -> {
            assertThat(described).containsKey(prefix + key.name());
            assertThat(described.get(prefix + key.name()).path("defaultValue").asString(""))
                    .as(prefix + key.name())
                    .isEqualTo(key.byDefault());
        });
    }

    @Test
    void everySettingIsDescribedWithItsRealDefault() {
        for (Kind kind : Kind.values()) {
            Schema<?> schema = GuardKind.of(kind).schema();
            String type = described.get("resilience." + kind.key()).get("type").asString();
            assertThat(new Schema<>(ClassUtils.resolveClassName(type.replaceAll(".*,|>", ""), null)).keys())
                    .containsExactlyElementsOf(schema.keys());
            assertDescribed(
                    "resilience.defaults." + kind.key() + ".",
                    schema.keys().stream().filter(SettingsTree::hasDefault));
        }
        assertDescribed("resilience.", new Schema<>(StarterSettings.class).keys().stream());
        assertDescribed("resilience.http.", new Schema<>(HttpSettings.class).keys().stream());
        assertDescribed("resilience.database.", new Schema<>(DatabaseSettings.class).keys().stream());
        assertDescribed("resilience.messaging.", new Schema<>(MessagingSettings.class).keys().stream());
        assertDescribed("resilience.redis.", new Schema<>(RedisSettings.class).keys().stream());
        Apps.with()
                .run(context -> context.getBean(Engine.class)
                        .sections()
                        .forEach(section -> assertDescribed(
                                "resilience." + section.key() + ".", section.schema().keys().stream())));
    }

    @Test
    void everyTypeThatItNamesExists() {
        assertThat(described.values().stream()
                        .flatMap(property ->
                                Stream.of(property.get("type").asString().split("[<>,?\\s]+|\\bextends\\b")))
                        .filter(name -> name.contains(".")))
                .isNotEmpty()
                .allMatch(name -> ClassUtils.isPresent(name, null));
    }
}

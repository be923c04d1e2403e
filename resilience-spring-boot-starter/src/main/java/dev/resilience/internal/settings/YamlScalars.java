package dev.resilience.internal.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.boot.origin.OriginLookup;
import org.springframework.boot.origin.TextResourceOrigin;
import org.springframework.core.env.PropertySource;
import org.springframework.core.io.Resource;
import org.yaml.snakeyaml.Yaml;

/**
 * Recovers the original text of a value that YAML parsed as a number or a boolean. Boot reads 007 as 7, 1.10 as 1.1 and
 * NO as false.
 */
final class YamlScalars {
    private static final Pattern BARE = Pattern.compile("[\\w.+-]+(:[\\w.]+)*");

    private final Map<Resource, List<String>> files = new HashMap<>();

    /** Empty if the value is already text, or if its original text cannot be found in its file. */
    Optional<String> asTyped(PropertySource<?> source, String name) {
        Object value = source.getProperty(name);
        if (!(value instanceof Number || value instanceof Boolean)
                || !(OriginLookup.getOrigin(source, name) instanceof TextResourceOrigin origin)) {
            return Optional.empty();
        }
        Resource file = origin.getResource();
        TextResourceOrigin.Location at = origin.getLocation();
        if (file == null || at == null) {
            return Optional.empty();
        }
        List<String> lines = files.computeIfAbsent(file, YamlScalars::lines);
        if (at.getLine() >= lines.size()) {
            return Optional.empty();
        }
        int[] rest = lines.get(at.getLine()).codePoints().skip(at.getColumn()).toArray();
        Matcher bare = BARE.matcher(new String(rest, 0, rest.length));
        // The file may have changed since Boot read it, so the text must still give the same value.
        return bare.lookingAt() && value.equals(new Yaml().load(bare.group()))
                ? Optional.of(bare.group())
                : Optional.empty();
    }

    private static List<String> lines(Resource file) {
        try {
            return file.getContentAsString(UTF_8).lines().toList();
        } catch (IOException gone) {
            return List.of();
        }
    }
}

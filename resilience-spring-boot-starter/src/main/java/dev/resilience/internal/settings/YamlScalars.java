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
 * Recovers the original text of a value or key that YAML parsed as a number or a boolean. Boot reads 007 as 7, 1.10 as 1.1 and
 * NO as false.
 */
final class YamlScalars {
    private static final Pattern BARE = Pattern.compile("[\\w.+-]+(:[\\w.]+)*");

    private static final Pattern BARE_KEY = Pattern.compile("(?:^|[\\s{,])(" + BARE + ")\\s*:\\s*$");

    /** A line of a file, split where a value begins. */
    private record Line(String beforeValue, String fromValue) {}

    private final Map<Resource, List<String>> files = new HashMap<>();

    /** Empty if the value is already text, or if its original text cannot be found in its file. */
    Optional<String> asTyped(PropertySource<?> source, String name) {
        Object value = source.getProperty(name);
        if (!(value instanceof Number || value instanceof Boolean)) {
            return Optional.empty();
        }
        return lineOf(source, name)
                .map(line -> BARE.matcher(line.fromValue))
                .filter(Matcher::lookingAt)
                .map(Matcher::group)
                // The file may have changed since Boot read it, so the text must still give the same value.
                .filter(typed -> value.equals(new Yaml().load(typed)));
    }

    /**
     * The last key of a property's name as it was typed, in brackets. Boot also puts a key in brackets if YAML parsed
     * it as a number or a boolean.
     */
    Optional<String> keyAsTyped(PropertySource<?> source, String name) {
        return lineOf(source, name)
                .map(line -> BARE_KEY.matcher(line.beforeValue))
                .filter(Matcher::find)
                .map(key -> key.group(1))
                .filter(typed -> name.endsWith("[" + new Yaml().load(typed) + "]"))
                .map(typed -> "[" + typed + "]");
    }

    private Optional<Line> lineOf(PropertySource<?> source, String name) {
        if (!(OriginLookup.getOrigin(source, name) instanceof TextResourceOrigin origin)) {
            return Optional.empty();
        }
        Resource file = origin.getResource();
        TextResourceOrigin.Location at = origin.getLocation();
        List<String> lines = file == null ? List.of() : files.computeIfAbsent(file, YamlScalars::lines);
        if (at == null || at.getLine() >= lines.size()) {
            return Optional.empty();
        }
        String line = lines.get(at.getLine());
        int split = line.offsetByCodePoints(0, Math.min(at.getColumn(), line.codePointCount(0, line.length())));
        return Optional.of(new Line(line.substring(0, split), line.substring(split)));
    }

    private static List<String> lines(Resource file) {
        try {
            return file.getContentAsString(UTF_8).lines().toList();
        } catch (IOException gone) {
            return List.of();
        }
    }
}

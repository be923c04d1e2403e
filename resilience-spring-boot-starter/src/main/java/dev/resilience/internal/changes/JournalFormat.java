package dev.resilience.internal.changes;

import dev.resilience.changes.Version;
import dev.resilience.core.spi.settings.Text;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.constructor.SafeConstructor;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.representer.Representer;

/** The stored document, which docs/changes.md describes. It is YAML, as every Boot application has that library. */
final class JournalFormat {
    /** Room for the parser's message with its line, its column and two excerpts. */
    private static final int MAX_CAUSE_LENGTH = 600;

    private JournalFormat() {}

    static String write(Journal journal) {
        DumperOptions options = new DumperOptions();
        options.setDefaultFlowStyle(DumperOptions.FlowStyle.BLOCK);
        options.setNonPrintableStyle(DumperOptions.NonPrintableStyle.ESCAPE);
        options.setSplitLines(false);
        List<Map<String, Object>> history = new ArrayList<>();
        for (Journal.Step step : journal.steps()) {
            Map<String, Object> version = step.version().toMap();
            version.remove("local");
            // All empty immutable lists are one object. SnakeYAML would write them as aliases, and then refuse to read
            // so many aliases.
            version.computeIfPresent("edits", (key, edits) -> new ArrayList<>((List<?>) edits));
            version.putAll(map("undoes", step.undoes(), "undo", toMaps(step.undo())));
            history.add(version);
        }
        Map<String, Object> document =
                map("format", journal.format(), "changes", toMaps(journal.active()), "history", history);
        if (journal.format() > 1) {
            Map<String, Object> times = new LinkedHashMap<>();
            journal.edited().byKey().forEach((key, time) -> times.put(key, time.toString()));
            Instant horizon = journal.edited().horizon();
            document.putAll(map("edited", times, "horizon", horizon.equals(Instant.MIN) ? null : horizon));
        }
        document.put("end", true);
        return new Yaml(new ExactText(options), options).dump(document);
    }

    private static Map<String, Object> toMaps(Map<String, Change> changes) {
        Map<String, Object> maps = new LinkedHashMap<>();
        changes.forEach((key, change) -> maps.put(key, toMap(change)));
        return maps;
    }

    static Map<String, Object> toMap(Change change) {
        Change beneath = change.beneath();
        return map(
                "value",
                change.value(),
                "origin",
                change.origin(),
                "expires",
                change.expires(),
                "beneath",
                beneath == null ? null : toMap(beneath));
    }

    /** Builds a map from alternating keys and values. Nulls are left out, and instants become text. */
    static Map<String, Object> map(@Nullable Object... pairs) {
        Map<String, Object> map = new LinkedHashMap<>();
        for (int i = 0; i < pairs.length; i += 2) {
            Object value = pairs[i + 1];
            if (value != null) {
                map.put(String.valueOf(pairs[i]), value instanceof Instant ? value.toString() : value);
            }
        }
        return map;
    }

    /** Throws {@link IllegalStateException} with the cause if the text is not such a document. */
    static Journal read(String text) {
        if (text.isBlank()) {
            return Journal.EMPTY;
        }
        Node root = new Node("", load(text));
        String format = root.text("format");
        if (!format.equals("1") && !format.equals("2")) {
            throw new IllegalStateException(
                    "it has format " + Text.excerpt(format) + ", and only formats 1 and 2 are known");
        }
        if (!"true".equals(root.optional("end"))) {
            throw new IllegalStateException("it is truncated");
        }
        Map<String, Change> changes = root.changes("changes");
        List<Journal.Step> steps = root.list("history").map(JournalFormat::step).toList();
        if (format.equals("1")) {
            return new Journal(changes, steps);
        }
        Instant horizon = root.has("horizon") ? root.time("horizon") : Instant.MIN;
        return new Journal(changes, steps, new EditTimes(root.times("edited"), horizon), 2);
    }

    private static @Nullable Object load(String text) {
        LoaderOptions options = new LoaderOptions();
        options.setCodePointLimit(Integer.MAX_VALUE);
        options.setAllowDuplicateKeys(false);
        // Aliases are never written, and they can make a short text recursive or huge.
        options.setMaxAliasesForCollections(0);
        try {
            return new Yaml(new SafeConstructor(options)).load(text);
        } catch (RuntimeException e) { // A wrong tag fails with a ClassCastException or a NumberFormatException.
            throw new IllegalStateException(
                    "it is not valid YAML: " + Text.shorten(String.valueOf(e.getMessage()), MAX_CAUSE_LENGTH), e);
        }
    }

    private static Journal.Step step(Node node) {
        List<Version.Edit> edits = node.list("edits")
                .map(edit -> new Version.Edit(edit.text("key"), edit.optional("old"), edit.optional("new")))
                .toList();
        return new Journal.Step(
                new Version(
                        node.number("version"),
                        node.time("at"),
                        node.text("by"),
                        node.optional("reason"),
                        node.text("action"),
                        false,
                        node.expires(),
                        edits),
                node.changes("undo"),
                node.has("undoes") ? node.number("undoes") : null);
    }

    /** YAML reads a raw U+0085 as a line feed, so text that holds one is written in double quotes, which escape it. */
    private static final class ExactText extends Representer {
        ExactText(DumperOptions options) {
            super(options);
        }

        @Override
        protected org.yaml.snakeyaml.nodes.Node representScalar(
                Tag tag, String value, DumperOptions.@Nullable ScalarStyle style) {
            return super.representScalar(
                    tag, value, value.indexOf(0x85) < 0 ? style : DumperOptions.ScalarStyle.DOUBLE_QUOTED);
        }
    }

    /** A part of the document, with the path to it for messages. */
    private record Node(String path, @Nullable Object content) {
        <T> T get(String key, Class<T> type) {
            if (content instanceof Map<?, ?> map && type.isInstance(map.get(key))) {
                return type.cast(map.get(key));
            }
            throw new IllegalStateException("\"" + key + "\" is missing or malformed" + where());
        }

        private String child(String key) {
            return path.isEmpty() ? key : path + "." + key;
        }

        private String where() {
            return path.isEmpty() ? "" : " under " + Text.excerpt(path);
        }

        String text(String key) {
            Object value = get(key, Object.class);
            if (value instanceof Map || value instanceof Collection) {
                throw new IllegalStateException(
                        "\"" + key + "\" must be one value" + where() + ". Write a list as one string with commas");
            }
            return value.toString();
        }

        long number(String key) {
            if (!text(key).matches("\\d{1,18}")) {
                throw new IllegalStateException(
                        "\"" + key + "\" is " + Text.quote(text(key)) + where() + ", and must be a whole number");
            }
            return Long.parseLong(text(key));
        }

        boolean has(String key) {
            return content instanceof Map<?, ?> map && map.containsKey(key);
        }

        @Nullable
        String optional(String key) {
            return has(key) ? text(key) : null;
        }

        @Nullable
        Instant expires() {
            return has("expires") ? time("expires") : null;
        }

        /** YAML itself parses a time that has lost its quotes. */
        Instant time(String key) {
            try {
                return get(key, Object.class) instanceof Date date ? date.toInstant() : Instant.parse(text(key));
            } catch (DateTimeParseException e) {
                throw new IllegalStateException(
                        "\"" + key + "\" is " + Text.quote(text(key)) + where()
                                + ", and must be a time such as 2026-11-27T09:30:00Z",
                        e);
            }
        }

        Stream<Node> list(String key) {
            List<?> items = get(key, List.class);
            return IntStream.range(0, items.size()).mapToObj(i -> new Node(child(key) + "[" + i + "]", items.get(i)));
        }

        Change change(boolean ofEntry) {
            String value = optional("value");
            if (ofEntry && value != null && !value.equals(EntryKey.LISTED) && !value.equals(EntryKey.NOT_LISTED)) {
                throw new IllegalStateException("\"value\" is " + Text.quote(value) + where() + ", and must be "
                        + Text.quote(EntryKey.LISTED) + " or " + Text.quote(EntryKey.NOT_LISTED));
            }
            return new Change(
                    value,
                    text("origin"),
                    expires(),
                    has("beneath") ? new Node(child("beneath"), get("beneath", Map.class)).change(ofEntry) : null);
        }

        Map<String, Instant> times(String key) {
            Map<?, ?> typed = get(key, Map.class);
            Map<String, Instant> times = new TreeMap<>();
            typed.forEach((name, time) -> {
                String text = String.valueOf(name);
                times.put(text, new Node(child(key), Collections.singletonMap(text, time)).time(text));
            });
            return times;
        }

        Map<String, Change> changes(String key) {
            Map<?, ?> maps = get(key, Map.class);
            Map<String, Change> changes = new TreeMap<>();
            maps.forEach((name, change) -> {
                String text = String.valueOf(name);
                changes.put(
                        text,
                        new Node(child(key) + "." + text, change)
                                .change(EntryKey.parse(text).isPresent()));
            });
            return changes;
        }
    }
}

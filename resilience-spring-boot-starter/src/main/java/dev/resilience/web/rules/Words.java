package dev.resilience.web.rules;

import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;

/** A list, typed as YAML items or with commas. */
public record Words(List<String> all) implements Iterable<String> {
    public static Words valueOf(String text) {
        return new Words(Stream.of(text.split(","))
                .map(String::strip)
                .filter(word -> !word.isEmpty())
                .toList());
    }

    @Override
    public Iterator<String> iterator() {
        return all.iterator();
    }

    @Override
    public String toString() {
        return String.join(",", all);
    }
}

package dev.resilience.internal.http;

import java.util.Iterator;
import java.util.List;

/** The patterns that a rule leaves out. Unlike its {@link PathPatterns}, there may be none. */
public record ExcludedPaths(List<String> all) implements Iterable<String> {
    public static ExcludedPaths valueOf(String typed) {
        return new ExcludedPaths(
                typed.isBlank() ? List.of() : PathPatterns.valueOf(typed).all());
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

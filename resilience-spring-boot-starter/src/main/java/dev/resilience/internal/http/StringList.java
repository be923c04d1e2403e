package dev.resilience.internal.http;

import dev.resilience.core.spi.settings.Text;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;

/** A list of words, typed as YAML items, or with commas, semicolons or spaces in any width. */
public record StringList(List<String> all) implements Iterable<String> {
    public static StringList valueOf(String text) {
        return new StringList(Stream.of(Text.fold(text).split("[,;、\\s]"))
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

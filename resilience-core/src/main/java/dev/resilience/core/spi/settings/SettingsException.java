package dev.resilience.core.spi.settings;

import java.util.Collection;
import java.util.List;

/** Reports every mistake that was found. Each message says where the mistake is, what is wrong and how to fix it. */
public final class SettingsException extends IllegalArgumentException {
    private final List<String> mistakes;

    /** Creates an exception whose message has one line for each mistake. */
    public SettingsException(Collection<String> mistakes) {
        super(String.join("\n", mistakes));
        this.mistakes = List.copyOf(mistakes);
    }

    /** The messages, as an unmodifiable list. */
    public List<String> mistakes() {
        return mistakes;
    }

    /** The mistakes behind any exception that validation throws. */
    public static List<String> mistakesOf(Throwable thrown) {
        return thrown instanceof SettingsException all ? all.mistakes : List.of(String.valueOf(thrown.getMessage()));
    }
}

package dev.resilience.internal.settings;

import dev.resilience.core.spi.settings.SettingsException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Prints the list of mistakes instead of a stack trace. */
final class SettingsFailureAnalyzer extends AbstractFailureAnalyzer<SettingsException> {
    @Override
    protected FailureAnalysis analyze(Throwable failure, SettingsException cause) {
        List<String> mistakes = cause.mistakes();
        String heading = "The resilience annotations and settings have "
                + (mistakes.size() == 1 ? "a mistake:" : mistakes.size() + " mistakes:");
        return new FailureAnalysis(
                IntStream.range(0, mistakes.size())
                        .mapToObj(i -> "\n\n  " + (i + 1) + ". " + mistakes.get(i))
                        .collect(Collectors.joining("", heading, "")),
                "Fix each mistake as described, and restart the application.",
                cause);
    }
}

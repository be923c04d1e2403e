package dev.resilience.internal.settings;

import dev.resilience.core.spi.settings.Text;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;

/**
 * Points to the full-width colon or space that caused a YAML syntax error. The parser itself reports a later line,
 * which is correct.
 */
final class YamlTypingFailureAnalyzer extends AbstractFailureAnalyzer<MarkedYAMLException> {
    /** The reported line and the two before it. Further up, such a character is more likely to be intentional. */
    private static final int SUSPECT_LINES = 3;

    @Override
    protected @Nullable FailureAnalysis analyze(Throwable failure, MarkedYAMLException cause) {
        Mark mark = cause.getProblemMark();
        if (mark == null) {
            return null;
        }
        int[] read = mark.getBuffer();
        List<String> lines = new String(read, 0, read.length).lines().toList();
        int marked =
                (int) (new String(read, 0, mark.getPointer()) + ".").lines().count() - 1;
        for (int at = Math.min(marked, lines.size() - 1), seen = 0; at >= 0 && seen < SUSPECT_LINES; at--) {
            String line = lines.get(at);
            if (line.isBlank() || line.strip().startsWith("#")) {
                continue;
            }
            seen++;
            boolean indent = TypingMistakes.hasWrongIndent(line);
            if (indent || TypingMistakes.hasWrongColon(line)) {
                return new FailureAnalysis(
                        "A YAML file cannot be read: " + Objects.requireNonNullElse(cause.getProblem(), "")
                                + " at line " + (mark.getLine() + 1) + ". The likely cause is line "
                                + (mark.getLine() + 1 - (marked - at)) + ": " + Text.quote(line.strip()),
                        indent ? TypingMistakes.INDENT_ADVICE : TypingMistakes.COLON_ADVICE,
                        cause);
            }
        }
        return null;
    }
}

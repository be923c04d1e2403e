package dev.resilience.internal.fleet;

import dev.resilience.internal.refusals.Refusal;
import dev.resilience.internal.refusals.RefusalLog;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The text in which one instance's answer to a search is stored in Redis. */
final class SearchAnswerFormat {
    private static final String KEEPS_NO_RECORD = "-";

    private SearchAnswerFormat() {}

    /**
     * Keeps as many records as fit in {@code maxLength} characters, and at least one.
     *
     * @param clockOffset how far Redis's clock is ahead of this instance's
     */
    static String encode(RefusalLog.@Nullable Found found, int maxLength, long clockOffset) {
        if (found == null) {
            return KEEPS_NO_RECORD;
        }
        List<String> records = new ArrayList<>();
        int length = 0;
        for (Refusal each : found.first()) {
            String record = LengthPrefixedFields.join(
                    each.at() + clockOffset,
                    each.route(),
                    each.method(),
                    each.guard(),
                    each.reason(),
                    each.callers(),
                    each.traceId(),
                    each.count());
            length += record.length();
            if (length > maxLength && !records.isEmpty()) {
                break;
            }
            records.add(record);
        }
        return LengthPrefixedFields.join(
                found.matches(), found.lostUntil() == 0 ? 0 : found.lostUntil() + clockOffset, records);
    }

    /** Returns null if there is no answer yet, it cannot be read, or its instance keeps no record. */
    static RefusalLog.@Nullable Found decode(String text) {
        if (text.isEmpty() || text.equals(KEEPS_NO_RECORD)) {
            return null;
        }
        try {
            LengthPrefixedFields in = new LengthPrefixedFields(text);
            return new RefusalLog.Found(
                    (int) in.number(),
                    in.number(),
                    in.list().stream().map(SearchAnswerFormat::record).toList());
        } catch (RuntimeException e) {
            return null;
        }
    }

    private static Refusal record(String text) {
        LengthPrefixedFields in = new LengthPrefixedFields(text);
        return new Refusal(
                in.number(),
                in.textOrNull(),
                in.textOrNull(),
                in.text(),
                in.text(),
                in.list(),
                in.textOrNull(),
                in.number());
    }
}

package dev.resilience.internal.changes;

import dev.resilience.changes.Version;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A journal at one time, as the endpoint shows it. */
final class JournalView {

    private final Journal journal;
    private final UndoHistory undo;

    JournalView(Journal journal, Instant now) {
        this.journal = journal;
        this.undo = new UndoHistory(journal, now);
    }

    Stream<Map<String, Object>> changes(boolean local) {
        return journal.active().entrySet().stream().map(each -> {
            Map<String, Object> row = JournalFormat.map("key", each.getKey(), "local", local);
            EntryKey.parse(each.getKey())
                    .ifPresent(key -> row.putAll(JournalFormat.map("list", key.list(), "entry", key.entry())));
            if (each.getValue().stack().anyMatch(Change::creates)) {
                row.put("created", true);
            }
            row.putAll(JournalFormat.toMap(each.getValue()));
            return row;
        });
    }

    /** The versions of all these journals, newest first. */
    static List<Map<String, Object>> history(JournalView... views) {
        return Stream.of(views)
                .flatMap(view -> view.journal.steps().stream().map(step -> Map.entry(step.version(), view.row(step))))
                .sorted(Map.Entry.comparingByKey(Comparator.comparing(Version::at)
                        .thenComparing(Version::version)
                        .reversed()))
                .map(Map.Entry::getValue)
                .toList();
    }

    /** The versions after this one, newest first. */
    List<Map<String, Object>> versionsAfter(long version) {
        return journal.steps().stream()
                .filter(step -> step.number() > version)
                .sorted(Comparator.comparing(Journal.Step::number).reversed())
                .map(this::row)
                .toList();
    }

    private Map<String, Object> row(Journal.Step step) {
        Map<String, Object> row = step.version().toMap();
        row.putAll(JournalFormat.map(
                "undoable", undo.whyNotUndoable(step) == null,
                "undoes", step.undoes(),
                "undoneBy", undo.undoneBy(step)));
        return row;
    }
}

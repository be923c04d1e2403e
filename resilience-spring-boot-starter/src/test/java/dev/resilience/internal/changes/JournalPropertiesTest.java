package dev.resilience.internal.changes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.resilience.changes.Version;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.constraints.IntRange;
import org.springframework.core.io.ClassPathResource;

class JournalPropertiesTest {
    private static final Instant START = Instant.parse("2027-01-01T00:00:00Z");

    /** Text that YAML gives a meaning to. */
    private static final List<String> PIECES = List.of(
            " ",
            "  ",
            "\n",
            "\r",
            "\t",
            "\u0085",
            "\u2028",
            "\u2029",
            "\ufeff",
            "\u00a0",
            "\0",
            "\u007f",
            "\uffff",
            "'",
            "\"",
            "\\",
            ": ",
            "- ",
            "? ",
            "#",
            "|",
            ">",
            "%",
            "@",
            "`",
            ",",
            "[",
            "]",
            "{",
            "}",
            "&a ",
            "*a",
            "<<",
            "---",
            "...",
            "~",
            "=",
            "null",
            "off",
            "0",
            "010",
            "0x",
            "1e3",
            "1:30",
            "_",
            ".",
            "-",
            ".inf",
            "2027-01-01",
            "9".repeat(30),
            "a",
            "张",
            "🎉",
            "!!int ",
            "!!map ",
            "!!set ",
            "!!binary ",
            "!!timestamp ",
            "!!java.io.File ",
            "x".repeat(130));

    @Provide
    Arbitrary<String> texts() {
        return Arbitraries.of(PIECES).list().ofMaxSize(5).map(pieces -> String.join("", pieces));
    }

    @Property(seed = "14", tries = 1500)
    void anyTextComesBackAsItWasStored(
            @ForAll("texts") String key, @ForAll("texts") String text, @ForAll @IntRange(min = 1, max = 2) int format) {
        Version version =
                new Version(1, START, text, text, "change", false, START, List.of(new Version.Edit(key, text, text)));
        Journal journal = Journal.EMPTY
                .with(version, Map.of(key, new Change(text, text, START, new Change(text, text, null, null))))
                .inFormat(format);
        String stored = new String(JournalFormat.write(journal).getBytes(UTF_8), UTF_8);
        assertThat(JournalFormat.read(stored)).isEqualTo(journal);
    }

    @Property(seed = "14", tries = 1000, shrinking = ShrinkingMode.OFF)
    void aDamagedDocumentIsReadOrRefusedWithItsCause(@ForAll Random random, @ForAll("texts") String inserted)
            throws IOException {
        List<String> lines = new ArrayList<>(new ClassPathResource("changes-format-" + (1 + random.nextInt(2)) + ".yml")
                .getContentAsString(UTF_8)
                .lines()
                .toList());
        int index = random.nextInt(lines.size());
        String line = lines.get(index);
        int at = random.nextInt(line.length() + 1);
        lines.set(
                index,
                switch (random.nextInt(4)) {
                    case 0 -> line.substring(0, at) + inserted + line.substring(at);
                    case 1 -> line.substring(0, at);
                    case 2 -> line.substring(0, line.indexOf(':') + 1) + " " + inserted;
                    default -> lines.get(random.nextInt(lines.size()));
                });
        String document = String.join("\n", lines);

        Throwable refusal = catchThrowable(() -> JournalFormat.read(document));
        if (refusal == null) {
            String clean = JournalFormat.write(JournalFormat.read(document));
            assertThat(JournalFormat.write(JournalFormat.read(clean))).isEqualTo(clean);
        } else {
            assertThat(refusal).isExactlyInstanceOf(IllegalStateException.class);
            assertThat(refusal.getMessage()).matches("(?s)(it is|it has|\".+\") .{5,1000}");
        }
    }

    @Example
    void aShortDocumentCannotBeEndlessOrHuge() {
        StringBuilder doubling = new StringBuilder("a0: &a0 [x, x]\n");
        for (int i = 1; i <= 24; i++) {
            doubling.append("a%d: &a%d [*a%d, *a%d]\n".formatted(i, i, i - 1, i - 1));
        }
        for (String document : List.of(
                doubling + "format: *a24",
                "{format: 1, end: true, history: [], changes: {key: &self {origin: a, beneath: *self}}}",
                "[".repeat(100_000))) {
            assertThatThrownBy(() -> JournalFormat.read(document))
                    .isExactlyInstanceOf(IllegalStateException.class)
                    .hasMessageContaining("not valid YAML");
        }
    }

    /** Makes versions at rising times, and keeps what each key was last set to. */
    private static final class Operators {
        final Map<String, Change> lastWritten = new HashMap<>();
        final Random random;
        Instant now = START;

        Operators(Random random) {
            this.random = random;
        }

        Journal write(Journal base, int versions) {
            Journal journal = base;
            for (int i = 0; i < versions; i++) {
                now = now.plusSeconds(1);
                // Most edits go to a few keys, so that those of the others leave the history.
                String key = "key" + random.nextInt(random.nextInt(10) == 0 ? 30 : 3);
                Change change = random.nextInt(3) == 0 ? Change.NONE : new Change(now.toString(), "ann", null, null);
                lastWritten.put(key, change);
                journal = append(journal, Map.of(key, change));
            }
            return journal;
        }

        Journal append(Journal journal, Map<String, Change> edits) {
            return journal.with(
                    new Version(journal.version() + 1, now, "ann", null, "change", false, null, List.of()), edits);
        }
    }

    @Property(seed = "14", tries = 300, shrinking = ShrinkingMode.OFF)
    void afterARestoreOfAnyAgeEachKeyHasItsLastWriteOnEveryInstance(
            @ForAll Random random,
            @ForAll @IntRange(max = 250) int inSnapshot,
            @ForAll @IntRange(min = 1, max = 250) int lost,
            @ForAll @IntRange(max = 250) int writtenAfterRestore) {
        Operators operators = new Operators(random);
        Journal snapshot = operators.write(Journal.EMPTY.inFormat(2), inSnapshot);
        Journal running = operators.write(snapshot, lost);
        Journal newcomer = operators.write(snapshot, writtenAfterRestore);
        operators.now = operators.now.plusSeconds(1);

        assertThat(newcomer.follows(running)).isFalse();
        JournalMerge merge = JournalMerge.of(running, newcomer);
        assertThat(JournalMerge.of(newcomer, running)).isEqualTo(merge);
        Map<String, Change> missing = merge.missingEdits(operators.now);
        Journal merged = merge.join(operators.append(merge.trunk(), missing), missing.keySet());
        operators.lastWritten.forEach(
                (key, change) -> assertThat(merged.get(key)).as(key).isEqualTo(change));

        JournalMerge again = JournalMerge.of(newcomer, merged);
        assertThat(again.trunk()).isEqualTo(merged);
        assertThat(again.missingEdits(operators.now)).isEmpty();
    }

    @Example
    void aMergeKeepsTheTimeOfEachEditSoThatAThirdInstanceWithALaterOneWins() {
        Operators operators = new Operators(new Random(1));
        Journal first = operators.write(Journal.EMPTY.inFormat(2), 3);
        List<Journal> branches = new ArrayList<>();
        for (String value : List.of("earlier", "later")) {
            operators.now = operators.now.plusSeconds(1);
            branches.add(operators.append(Journal.EMPTY, Map.of("shared", new Change(value, "ann", null, null))));
        }
        Journal merged = first;
        for (Journal branch : branches) {
            operators.now = operators.now.plusSeconds(1);
            JournalMerge merge = JournalMerge.of(branch, merged);
            Map<String, Change> missing = merge.missingEdits(operators.now);
            merged = merge.join(operators.append(merge.trunk(), missing), missing.keySet());
        }
        assertThat(merged.get("shared").value()).isEqualTo("later");
    }

    @Example
    void tombstonesAreBoundedAndAKeyThatWasResetNeverComesBackFromAnInstanceThatIsFarBehind() {
        Operators operators = new Operators(new Random(1));
        Journal behind = operators.append(Journal.EMPTY, Map.of("old", new Change("1", "ann", null, null)));
        Journal current = behind;
        for (int i = 0; i < EditTimes.MAX_TOMBSTONES + 10; i++) {
            operators.now = operators.now.plusSeconds(1);
            current = operators.append(current, Map.of(i == 0 ? "old" : "key" + i, Change.NONE));
        }
        assertThat(current.edited().byKey()).hasSize(EditTimes.MAX_TOMBSTONES).doesNotContainKey("old");
        JournalMerge merge = JournalMerge.of(behind, JournalFormat.read(JournalFormat.write(current.inFormat(2))));
        assertThat(merge.missingEdits(operators.now)).isEmpty();
    }
}

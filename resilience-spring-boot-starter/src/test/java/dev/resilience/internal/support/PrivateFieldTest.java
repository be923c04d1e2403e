package dev.resilience.internal.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class PrivateFieldTest {
    private static final String OWNER = "dev.resilience.internal.support.PrivateFieldTest$Owner";

    static class Owner {
        private int count = 3;
    }

    @Test
    void aFieldIsReadAndWrittenWithNoWarning(CapturedOutput log) {
        PrivateField<Integer> count = PrivateField.optional(OWNER, "count", Integer.class, "nothing is counted");
        Owner owner = new Owner() {};

        assertThat(count.read(owner)).isEqualTo(3);
        count.write(owner, 4);
        assertThat(owner.count).isEqualTo(4);
        assertThat(count.read("an object of another class")).isNull();
        assertThat(log).doesNotContain("nothing is counted");
    }

    @ParameterizedTest
    @CsvSource({
        OWNER + ", renamed, java.lang.Integer",
        OWNER + ", count, java.lang.String",
        OWNER + "Moved, count, java.lang.Integer",
        "java.lang.String, hash, java.lang.Integer"
    })
    void aFieldThatIsRenamedRetypedMovedOrClosedIsReported(
            String owner, String name, Class<Object> type, CapturedOutput log) {
        String message = name + " in this version of " + owner + ", so nothing is counted.";

        PrivateField<Object> field = PrivateField.optional(owner, name, type, "nothing is counted");

        assertThat(log).containsOnlyOnce(message);
        assertThat(field.exists()).isFalse();
        assertThat(field.read(new Owner())).isNull();
        assertThatIllegalStateException()
                .isThrownBy(() -> PrivateField.required(owner, name, type, "nothing is counted"))
                .withMessageContaining(message);
    }
}

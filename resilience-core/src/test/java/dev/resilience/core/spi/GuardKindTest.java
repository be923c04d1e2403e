package dev.resilience.core.spi;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.core.Kind;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class GuardKindTest {
    private final List<GuardKind> kinds = new ArrayList<>(GuardKind.all());

    @Test
    void aServicesFileThatLostTheBuiltInKindsIsReported() {
        kinds.remove(GuardKind.of(Kind.TIMEOUT));

        assertThatThrownBy(() -> GuardKind.byKey(kinds)).hasMessageContainingAll("does not list timeouts", "merge");
    }

    @Test
    void twoKindsWithOneKeyAreNamed() {
        kinds.add(GuardKind.of(Kind.TIMEOUT));

        assertThatThrownBy(() -> GuardKind.byKey(kinds))
                .hasMessageContainingAll("TimeoutGuard", "both declare the kind \"timeouts\"");
    }
}

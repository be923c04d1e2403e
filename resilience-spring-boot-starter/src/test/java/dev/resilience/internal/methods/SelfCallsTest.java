package dev.resilience.internal.methods;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Apps;
import dev.resilience.annotation.Timeout;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Lazy;

@ExtendWith(OutputCaptureExtension.class)
class SelfCallsTest {
    static class Selfish {
        @Autowired
        @Lazy
        Selfish self;

        void direct() {
            guarded(name());
        }

        Consumer<String> byReference() {
            return this::guarded;
        }

        void guarded() {
            guarded("by default");
        }

        void throughProxy() {
            self.guarded(name());
        }

        String name() {
            return "a";
        }

        @Timeout("1s")
        void guarded(String name) {}
    }

    @Test
    void aCallOnThisIsWarnedOfButNotOneThroughTheProxy(CapturedOutput output) {
        Apps.with(Selfish.class)
                .run(context -> assertThat(output)
                        .contains(
                                "Selfish.direct() calls Selfish.guarded(String) on itself",
                                "Selfish.byReference() calls",
                                "Selfish.guarded() calls",
                                "Move guarded to another bean")
                        .doesNotContain("Selfish.throughProxy()"));
    }
}

package dev.resilience.internal.methods;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.springframework.core.ResolvableType;

class ResultExpressionTest {
    public record Reply(Object code) {}

    public record OtherReply(long code) {}

    @Test
    void aBusyExpressionGivesTheSameAnswersWhenItsValuesChangeType() {
        Predicate<Object> failed = ResultExpression.compile("#result.code >= 500", ResolvableType.NONE);
        for (int round = 0; round < 3; round++) {
            for (int call = 0; call < 300; call++) { // Spring compiles an expression after 100 calls.
                assertThat(failed.test(new Reply(400 + call))).isEqualTo(call >= 100);
            }
            assertThat(failed.test(null)).isFalse();
            assertThat(failed.test(new Reply(null))).isFalse();
            assertThat(failed.test(new Reply(499.5))).isFalse();
            assertThat(failed.test(new Reply(1L << 32))).isTrue();
            assertThat(failed.test(new OtherReply(503))).isTrue();
        }
    }

    public record Stock(Map<Long, Integer> byId) {}

    @Test
    void aBusyExpressionStillConvertsTheKeyOfAMap() {
        Predicate<Object> failed = ResultExpression.compile("#result.byId[1] == null", ResolvableType.NONE);
        for (int call = 0; call < 300; call++) {
            assertThat(failed.test(new Stock(Map.of(1L, 5))))
                    .as("call %d", call)
                    .isFalse();
        }
    }

    @Test
    void aBusyExpressionDoesNotRoundANumberToTheTypeOfEarlierOnes() {
        Predicate<Object> failed = ResultExpression.compile("#result['score'] * 100 < 50", ResolvableType.NONE);
        for (int call = 0; call < 300; call++) {
            assertThat(failed.test(Map.of("score", 1))).isFalse();
        }
        assertThat(failed.test(Map.of("score", 0.9))).isFalse();
    }
}

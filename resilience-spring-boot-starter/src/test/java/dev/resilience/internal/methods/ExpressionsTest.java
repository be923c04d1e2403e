package dev.resilience.internal.methods;

import static dev.resilience.internal.methods.Limits.admitted;
import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Apps;
import dev.resilience.annotation.RateLimited;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ExpressionsTest {
    record Order(long userId, List<String> items) {}

    static class Orders {
        @RateLimited(name = "all", rate = "10/s")
        @RateLimited(name = "each", rate = "6/s", per = "#order.userId", cost = "#order.items.size()")
        void place(Order order) {}

        @RateLimited(name = "each", per = "#p0")
        void cancel(long user) {}
    }

    @Test
    void oneNameIsOneStateAndExpressionsBelongToTheMethod() {
        Apps.with(Orders.class).run(context -> {
            Orders orders = context.getBean(Orders.class);
            assertThat(admitted(() -> orders.place(new Order(1, List.of("a", "b", "c", "d")))))
                    .isEqualTo(1);
            assertThat(admitted(() -> orders.cancel(1))).isEqualTo(2);
            assertThat(admitted(() -> orders.place(null)))
                    .as("a missing key is still limited")
                    .isEqualTo(6);
            assertThat(admitted(() -> orders.place(new Order(2, List.of("a")))))
                    .as("refusals used none of the 10")
                    .isEqualTo(3);
        });
    }

    static class Parts {
        @RateLimited(rate = "1/s", per = "#text.substring('ab'.length())")
        void byRest(String text) {}
    }

    @Test
    void anExpressionThatIsMoreThanGettersIsEvaluatedWhole() {
        Apps.with(Parts.class)
                .run(context -> assertThat(Stream.of("aax", "bbx", "aay", null)
                                .map(text -> admitted(
                                        () -> context.getBean(Parts.class).byRest(text))))
                        .containsExactly(1, 0, 1, 1));
    }
}

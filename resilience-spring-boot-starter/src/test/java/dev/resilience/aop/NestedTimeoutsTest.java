package dev.resilience.aop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Apps;
import dev.resilience.annotation.Timeout;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@ExtendWith(OutputCaptureExtension.class)
class NestedTimeoutsTest {
    interface Stock {
        int count();
    }

    static class Warehouse implements Stock {
        @Override
        @Timeout(name = "stock", value = "1s")
        public int count() {
            return 1;
        }
    }

    static class Orders {
        private final Stock stock;

        Orders(Stock stock) {
            this.stock = stock;
        }

        @Timeout(name = "orders", value = "2s")
        public Object place() {
            return Optional.of("").map(ignored -> check());
        }

        private int check() {
            return stock.count();
        }
    }

    @RestController
    @RequestMapping("/orders")
    static class Web {
        private final Orders orders;

        Web(Orders orders) {
            this.orders = orders;
        }

        @PostMapping("{id}")
        Object place() {
            return orders.place();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            timeouts.stock.duration=1999ms |
            timeouts.stock.duration=2s     | timeouts.stock (2s) on Warehouse.count() is not shorter than timeouts.orders (2s)
            timeouts.orders.duration=4s    | timeouts.orders (4s) on Orders.place() is not shorter than timeouts.http-shop (3s)
            """)
    void anInnerTimeoutThatIsNotShorterIsNamedAtStartUp(String setting, String notice, CapturedOutput output) {
        Apps.with(Warehouse.class, Orders.class, Web.class)
                .withPropertyValues(
                        "resilience.http.rules.shop.path=/orders/*",
                        "resilience.http.rules.shop.timeout=3s",
                        "resilience." + setting)
                .run(context -> assertThat(context).hasNotFailed());
        List<String> notices = output.getAll()
                .lines()
                .filter(line -> line.contains("not shorter"))
                .toList();
        assertThat(notices).hasSize(notice == null ? 0 : 1).allMatch(line -> line.contains(notice));
    }
}

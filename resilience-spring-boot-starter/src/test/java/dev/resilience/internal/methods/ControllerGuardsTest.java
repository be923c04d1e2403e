package dev.resilience.internal.methods;

import static dev.resilience.internal.methods.Limits.admitted;
import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Apps;
import dev.resilience.annotation.RateLimited;
import org.junit.jupiter.api.Test;
import org.springframework.stereotype.Controller;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.request.MockMvcRequestBuilders;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.InitBinder;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.service.annotation.GetExchange;

class ControllerGuardsTest {
    interface Api {
        @GetExchange("/declared")
        String declared();

        @ModelAttribute("basket")
        String basket();
    }

    @RestController
    static class Pages implements Api {
        @GetMapping("/page")
        public String page() {
            return "page";
        }

        @GetMapping("/named")
        @ModelAttribute("result")
        public String named() {
            return "named";
        }

        @Override
        public String declared() {
            return "declared";
        }

        @Override
        public String basket() {
            return "basket";
        }

        @ModelAttribute("menu")
        public String menu() {
            return "menu";
        }

        @InitBinder
        public void binder() {}

        @ExceptionHandler(ArithmeticException.class)
        public void handle() {}

        public void helper() {}
    }

    @RateLimited(name = "pages", rate = "20/h")
    static class SharedLimit extends Pages {}

    @Test
    void aPageCostsOnePermitWhateverElseSpringCallsForIt() {
        Apps.with(SharedLimit.class).run(context -> {
            MockMvc mvc = MockMvcBuilders.standaloneSetup(context.getBean(Pages.class))
                    .build();
            for (int i = 0; i < 20; i++) {
                assertThat(mvc.perform(MockMvcRequestBuilders.get("/page"))
                                .andReturn()
                                .getResponse()
                                .getContentAsString())
                        .isEqualTo("page");
            }
            assertThat(admitted(context.getBean(Pages.class)::page)).isZero();
        });
    }

    @RateLimited("2/h")
    static class OwnLimits extends Pages {
        @RateLimited("3/h")
        public void annotated() {}
    }

    @Test
    void aGuardOnAControllerClassCoversItsHandlersOnly() {
        Apps.with(OwnLimits.class).run(context -> {
            OwnLimits pages = context.getBean(OwnLimits.class);
            assertThat(admitted(pages::page)).isEqualTo(2);
            assertThat(admitted(pages::named)).isEqualTo(2);
            assertThat(admitted(pages::declared)).isEqualTo(2);
            assertThat(admitted(pages::annotated)).isEqualTo(3);
            assertOthersAreFree(pages);
        });
    }

    private static void assertOthersAreFree(Pages pages) {
        assertThat(new Runnable[] {pages::basket, pages::menu, pages::binder, pages::handle, pages::helper})
                .allMatch(method -> admitted(method) == 100);
    }

    @Test
    void aPointcutOverAControllerCoversItsHandlersOnly() {
        Apps.with(Pages.class)
                .withPropertyValues(
                        "resilience.rate-limits.pages.rate=2/h",
                        "resilience.rate-limits.pages.pointcut=within(dev.resilience..ControllerGuardsTest.Pages)")
                .run(context -> {
                    assertOthersAreFree(context.getBean(Pages.class));
                    assertThat(admitted(context.getBean(Pages.class)::page)).isEqualTo(2);
                });
    }

    @Test
    void aPointcutMayStillSingleOutAnotherMethodOfAController() {
        Apps.with(Pages.class)
                .withPropertyValues(
                        "resilience.rate-limits.pages.rate=2/h",
                        "resilience.rate-limits.pages.pointcut=execution(* dev.resilience..Pages.helper())")
                .run(context -> assertThat(admitted(context.getBean(Pages.class)::helper))
                        .isEqualTo(2));
    }

    @Controller
    @RateLimited("2/h")
    static class Routed {
        public void handle() {}
    }

    @Test
    void aControllerWithNoMappingsIsGuardedAsAPlainBean() {
        Apps.with(Routed.class)
                .run(context -> assertThat(admitted(context.getBean(Routed.class)::handle))
                        .isEqualTo(2));
    }
}

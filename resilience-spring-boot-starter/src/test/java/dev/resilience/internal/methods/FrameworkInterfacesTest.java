package dev.resilience.internal.methods;

import static dev.resilience.internal.methods.Limits.admitted;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;

import dev.resilience.Apps;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Retry;
import dev.resilience.core.Kind;
import dev.resilience.core.spi.Engine;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.mapper.MapperFactoryBean;
import org.mybatis.spring.transaction.SpringManagedTransactionFactory;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.data.annotation.Id;
import org.springframework.data.keyvalue.core.KeyValueTemplate;
import org.springframework.data.keyvalue.repository.query.KeyValuePartTreeQuery;
import org.springframework.data.keyvalue.repository.query.PredicateQueryCreator;
import org.springframework.data.keyvalue.repository.support.KeyValueRepositoryFactoryBean;
import org.springframework.data.map.MapKeyValueAdapter;
import org.springframework.data.repository.CrudRepository;
import org.springframework.data.repository.ListCrudRepository;
import org.springframework.data.repository.ListPagingAndSortingRepository;
import org.springframework.data.repository.NoRepositoryBean;
import org.springframework.data.repository.Repository;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.support.RestClientAdapter;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;

/** Guards on interfaces that Spring Data, MyBatis and Spring's HTTP service clients implement. None is public. */
class FrameworkInterfacesTest {
    record Book(@Id Long id, String title) {}

    record Author(@Id Long id) {}

    @NoRepositoryBean
    @Retry(backoff = "0ms")
    @RateLimited("2/s")
    interface Base<T> extends ListCrudRepository<T, Long>, ListPagingAndSortingRepository<T, Long> {}

    interface Books extends Base<Book> {
        List<Book> findByTitle(String title);
    }

    interface Authors extends Base<Author> {}

    @Test
    void eachRepositoryHasItsOwnGuardsFromASharedBase() {
        repository(repository(Apps.with(), Books.class), Authors.class)
                .withPropertyValues(
                        "resilience.rate-limits.books-count.rate=3/s",
                        "resilience.rate-limits.authors-find-all-by-id.rate=4/s",
                        "resilience.rate-limits.authors-find-all-sort.rate=5/s")
                .run(context -> {
                    Books books = context.getBean(Books.class);
                    Authors authors = context.getBean(Authors.class);
                    assertThat(admitted(books::count)).isEqualTo(3);
                    assertThat(admitted(authors::count)).isEqualTo(2);
                    assertThat(admitted(() -> authors.findAllById(List.of()))).isEqualTo(4);
                    assertThat(admitted(() -> books.findByTitle("Emma"))).isEqualTo(2);
                });
    }

    @Test
    void aMethodThatIsRedeclaredHasOneGuardByWhicheverTypeItIsCalled() {
        repository(Apps.with(), Books.class).run(context -> {
            Books books = context.getBean(Books.class);
            CrudRepository<Book, Long> plain = books;
            assertThat(admitted(books::findAll)).isEqualTo(2);
            assertThat(admitted(plain::findAll)).isZero();
        });
    }

    interface Finder<T, I> {
        @RateLimited(rate = "1/s", per = "#id", fallback = "nothing")
        Optional<T> findById(I id);

        default Optional<T> nothing(I id) {
            return Optional.empty();
        }
    }

    interface Shelf extends CrudRepository<Book, Long>, Finder<Book, Long> {
        @Override
        Optional<Book> findById(Long id);
    }

    interface Counted {
        @RateLimited("3/s")
        long count();
    }

    interface Archive extends CrudRepository<Book, Long>, Counted {}

    @Test
    void aGenericMethodKeepsItsGuardAndDefaultFallbackWhenItIsRedeclared() {
        repository(Apps.with(), Shelf.class).run(context -> {
            Shelf shelf = context.getBean(Shelf.class);
            CrudRepository<Book, Long> plain = shelf;
            shelf.save(new Book(1L, "Emma"));
            assertThat(shelf.findById(1L)).isPresent();
            assertThat(shelf.findById(1L)).isEmpty();
            assertThat(plain.findById(1L)).isEmpty();
        });
    }

    @Test
    void aGuardHoldsThoughAnotherInterfaceDeclaresTheMethodFirst() {
        repository(Apps.with(), Archive.class)
                .run(context -> assertThat(admitted(context.getBean(Archive.class)::count))
                        .isEqualTo(3));
    }

    interface Mapper<T> {
        @Select("select #{value}")
        @RateLimited(rate = "1/s", fallback = "spare#echo")
        String echo(T value);
    }

    interface Names extends Mapper<String> {}

    interface Numbers extends Mapper<Integer> {}

    interface Spare {
        @Select("select 'spare'")
        String echo();
    }

    @Test
    void aMapperThatNothingInjectsUsesItsEntryAndCanFallBackToAnother() {
        mapper(mapper(mapper(Apps.with(), "names", Names.class), "numbers", Numbers.class), "spare", Spare.class)
                .withPropertyValues("resilience.rate-limits.names-echo.rate=2/s")
                .run(context -> {
                    Names names = context.getBean(Names.class);
                    Numbers numbers = context.getBean(Numbers.class);
                    assertThat(List.of(names.echo("a"), names.echo("b"), names.echo("c")))
                            .containsExactly("a", "b", "spare");
                    assertThat(List.of(numbers.echo(1), numbers.echo(2))).containsExactly("1", "spare");
                });
    }

    @Test
    void aMistakeNamesTheUsersInterface() {
        assertThat(Apps.mistakesOf(mapper(Apps.with(), "names", Names.class)))
                .singleElement()
                .asString()
                .startsWith("Names.echo(Object): ");
    }

    interface Elsewhere {
        interface Books extends Base<Book> {}
    }

    @Test
    void defaultNamesThatCollideNameBothInterfaces() {
        assertThat(Apps.mistakesOf(repository(repository(Apps.with(), Books.class), Elsewhere.Books.class)))
                .isNotEmpty()
                .allSatisfy(mistake -> assertThat(mistake)
                        .contains(Books.class.getName(), Elsewhere.Books.class.getName())
                        .doesNotContain("$Proxy"));
    }

    @CircuitBreaker(fallback = "unknown")
    interface Remote {
        default String unknown(Throwable cause) {
            return "unknown";
        }
    }

    interface Weather extends Remote {
        @GetExchange("http://localhost/today")
        String today();

        @GetExchange("http://localhost/tomorrow")
        @CircuitBreaker(fallback = "guess")
        String tomorrow();

        @SuppressWarnings("UnusedMethod") // It is a fallback.
        private String guess() {
            return "rain";
        }
    }

    @Test
    void anHttpServiceClientFallsBackToADefaultOrPrivateMethod() {
        RestClient down = RestClient.builder()
                .requestFactory((uri, method) -> {
                    throw new IOException("down");
                })
                .build();
        Apps.with()
                .withBean(
                        Weather.class,
                        () -> HttpServiceProxyFactory.builderFor(RestClientAdapter.create(down))
                                .build()
                                .createClient(Weather.class))
                .run(context -> {
                    assertThat(context.getBean(Weather.class).today()).isEqualTo("unknown");
                    assertThat(context.getBean(Weather.class).tomorrow()).isEqualTo("rain");
                    assertThat(Apps.count(
                                    context.getBean(Engine.class), Kind.CIRCUIT_BREAKER, "weather-today", "failure"))
                            .isEqualTo(1);
                });
    }

    @Test
    void aMockOfAnInterfaceHasTheNamesAndMethodsOfTheRealClient() {
        Apps.with().withBean(Weather.class, () -> mock(Weather.class)).run(context -> {
            context.getBean(Weather.class).today();
            assertThat(Apps.count(context.getBean(Engine.class), Kind.CIRCUIT_BREAKER, "weather-today", "success"))
                    .isEqualTo(1);
        });
    }

    private static <T extends Repository<S, Long>, S> ApplicationContextRunner repository(
            ApplicationContextRunner app, Class<T> type) {
        return app.withBean(type.getName(), FactoryBean.class, () -> {
            var factory = new KeyValueRepositoryFactoryBean<T, S, Long>(type);
            var template = new KeyValueTemplate(new MapKeyValueAdapter());
            factory.setKeyValueOperations(template);
            factory.setMappingContext(template.getMappingContext());
            factory.setQueryCreator(PredicateQueryCreator.class);
            factory.setQueryType(KeyValuePartTreeQuery.class);
            return factory;
        });
    }

    private static ApplicationContextRunner mapper(ApplicationContextRunner app, String name, Class<?> type) {
        return app.withBean(name, FactoryBean.class, () -> {
            var database = new Environment(
                    "test", new SpringManagedTransactionFactory(), new DriverManagerDataSource("jdbc:h2:mem:"));
            var factory = new MapperFactoryBean<>(type);
            factory.setSqlSessionFactory(new SqlSessionFactoryBuilder().build(new Configuration(database)));
            return factory;
        });
    }
}

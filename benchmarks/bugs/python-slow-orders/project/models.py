from sqlalchemy import Column, ForeignKey, Integer, StaticPool, String, create_engine
from sqlalchemy.orm import declarative_base, relationship, sessionmaker

Base = declarative_base()


class Customer(Base):
    __tablename__ = "customers"
    id = Column(Integer, primary_key=True)
    name = Column(String)


class Order(Base):
    __tablename__ = "orders"
    id = Column(Integer, primary_key=True)
    cents = Column(Integer)
    customer_id = Column(ForeignKey("customers.id"))
    customer = relationship(Customer)


engine = create_engine("sqlite://", poolclass=StaticPool, connect_args={"check_same_thread": False})
Base.metadata.create_all(engine)
Session = sessionmaker(engine)
with Session.begin() as session:
    session.add_all(Order(cents=number, customer=Customer(name=f"c{number}")) for number in range(2000))

<xs:simpleType name="Code"><xs:restriction base="xs:string">
  <xs:pattern value="[A-Z-[IO]]{2}\d+\p{IsGreek}?"/><xs:maxLength value="9"/>
</xs:restriction></xs:simpleType>
<xs:simpleType name="Price"><xs:restriction base="xs:decimal">
  <xs:minInclusive value="0"/><xs:maxExclusive value="99.5"/><xs:totalDigits value="4"/>
</xs:restriction></xs:simpleType>
<xs:simpleType name="Size"><xs:restriction base="xs:int">
  <xs:enumeration value="1"><xs:annotation><xs:documentation>Small</xs:documentation></xs:annotation></xs:enumeration>
</xs:restriction></xs:simpleType>
<xs:simpleType name="Codes"><xs:list itemType="t:Code"/></xs:simpleType>
<xs:simpleType name="Either"><xs:union memberTypes="t:Size xs:date"/></xs:simpleType>
<xs:complexType name="Money"><xs:simpleContent><xs:extension base="t:Price">
  <xs:attributeGroup ref="t:Marks"/>
</xs:extension></xs:simpleContent></xs:complexType>
<xs:attributeGroup name="Marks">
  <xs:attribute name="unit" type="t:Code" use="required" fixed="AB1"/><xs:anyAttribute/>
</xs:attributeGroup>
<xs:group name="Contact"><xs:choice>
  <xs:element name="email" type="xs:string" nillable="true"/>
  <xs:sequence><xs:element name="codes" type="t:Codes"/><xs:element name="size" type="t:Either" default="1"/></xs:sequence>
</xs:choice></xs:group>
<xs:element name="note" type="xs:string" abstract="true"/>
<xs:element name="memo" substitutionGroup="t:note"/>
<xs:complexType name="Base" abstract="true" mixed="true"><xs:sequence>
  <xs:group ref="t:Contact" minOccurs="0" maxOccurs="unbounded"/><xs:element ref="t:note"/>
</xs:sequence></xs:complexType>
<xs:complexType name="Item"><xs:complexContent><xs:extension base="t:Base"><xs:sequence>
  <xs:element name="price" type="t:Money"/><xs:element name="part" type="t:Base" minOccurs="0"/>
  <xs:element name="file" type="xs:base64Binary"/><xs:any namespace="##other" minOccurs="0"/>
  <xs:element name="rows"><xs:complexType><xs:sequence><xs:element ref="xs:schema"/><xs:any/></xs:sequence></xs:complexType></xs:element>
</xs:sequence></xs:extension></xs:complexContent></xs:complexType>
<xs:import namespace="urn:other" schemaLocation="other.xsd"/>
<xs:element name="Session" type="o:Id" xmlns:o="urn:other"/>
